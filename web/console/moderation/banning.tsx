// Banning the person who is meant, and never for less time by accident.
import { account } from '../account.ts';
import { Action, type Done } from '../parts/action.tsx';
import { ask } from '../parts/dialog.tsx';
import { Field } from '../parts/form.tsx';
import { fullTime } from '../parts/format.tsx';
import type { Query } from '../place.ts';
import { describePerson, type Person } from './people.tsx';

const DAY_MS = 86_400_000;
export const EFFECT = 'A banned user cannot comment, like, report or follow. Their comments stay.';

export const Terms = () => (
  <>
    <Field label="Reason" name="reason" />
    <Field label="For" name="days" choices={{ 1: 'a day', 7: 'a week', 30: '30 days', ever: 'good' }} />
  </>
);

export const describeEnd = (until: string | null | undefined): string =>
  until ? `until ${fullTime(until)}` : 'for good';
const findPeople = async (q: string) =>
  (await account.client.call('GET /v1/moderation/people', { query: { q } })).items;

async function ban(userId: string, { days, reason }: Query): Promise<Done> {
  const until = days === 'ever' ? undefined : new Date(Date.now() + Number(days) * DAY_MS).toISOString();
  const person = (await findPeople(userId)).find(({ id }) => id === userId);
  const who = person ? describePerson(person) : userId;
  async function run() {
    await account.client.apply('PUT /v1/moderation/bans/:userId', { params: { userId }, body: { until, reason } });
    return `Banned ${who} ${describeEnd(until)}.`;
  }
  const standing = person?.ban;
  const isShorter = standing && until && (!standing.until || Date.parse(standing.until) > Date.parse(until));
  if (!isShorter) return run();
  const text = `${who} is banned ${describeEnd(standing.until)}. This would ban them only ${describeEnd(until)}.`;
  return ask({ title: 'Shorten the ban?', text, verb: 'Shorten', run });
}

/** Asks who is meant, unless the text is one person's id and nobody else's name. */
export async function banByName(typed: string, terms: Query): Promise<Done> {
  const found = await findPeople(typed);
  const isId = found.some(({ id }) => id === typed);
  const hasNamesake = found.some(({ id, name }) => id !== typed && name?.toLowerCase() === typed.toLowerCase());
  if (isId && !hasNamesake) return ban(typed, terms);
  if (found.length === 0) {
    const text =
      'Nobody with that name or id has been here. A ban would hold for whoever signs in with exactly that id.';
    return ask({ title: `Ban the unknown id “${typed}”?`, text, verb: 'Ban anyway', run: () => ban(typed, terms) });
  }
  const choices = found.map((person) => [
    person.id,
    `${describePerson(person)}${person.isGuest ? ', a guest' : ''}${person.ban ? `, banned ${describeEnd(person.ban.until)}` : ''}`,
  ]);
  const fields = (
    <fieldset class="choices" aria-label="People">
      {[...choices, ...(isId ? [] : [[typed, `The unknown id “${typed}”`]])].map(([id, text], index) => (
        <label key={id}>
          <input type="radio" name="userId" value={id} required defaultChecked={index === 0 && found.length === 1} />
          <bdi>{text}</bdi>
        </label>
      ))}
    </fieldset>
  );
  const text = 'A ban goes by id, and people may share a name.';
  return ask({ title: 'Whom do you mean?', text, verb: 'Ban', fields, run: ({ userId = '' }) => ban(userId, terms) });
}

export function BanAuthor({ author }: { author: Pick<Person, 'id' | 'name'> }) {
  const question = { title: `Ban ${describePerson(author)}?`, text: EFFECT, verb: 'Ban', fields: <Terms /> };
  return (
    <Action look="quiet" run={() => ask({ ...question, run: (terms) => ban(author.id, terms) })}>
      Ban author
    </Action>
  );
}
