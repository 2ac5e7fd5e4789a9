import { account } from '../account.ts';
import { Action, act, ask } from '../parts/feedback.tsx';
import { Field, Form } from '../parts/form.tsx';
import { Ago, fullTime } from '../parts/format.tsx';
import { Empty, Table } from '../parts/layout.tsx';
import { Loaded, POLL_MS, usePages } from '../parts/loading.tsx';
import { linkTo, type Query } from '../place.ts';

const DAY_MS = 86_400_000;
const EFFECT = 'A banned user cannot comment, like, report or follow. Their comments stay.';

const Terms = () => (
  <>
    <Field label="Reason" name="reason" />
    <Field label="For" name="days" choices={{ 1: 'a day', 7: 'a week', 30: '30 days', ever: 'good' }} />
  </>
);

async function ban(userId: string, { days, reason }: Query): Promise<string> {
  const until = days === 'ever' ? undefined : new Date(Date.now() + Number(days) * DAY_MS).toISOString();
  await account.client.apply('PUT /v1/moderation/bans/:userId', { params: { userId }, body: { until, reason } });
  return `Banned ${userId}.`;
}

export async function askToBan(userId: string, name: string): Promise<string | undefined> {
  const terms = await ask({ title: `Ban ${name}?`, text: EFFECT, verb: 'Ban', fields: <Terms /> });
  return terms && ban(userId, terms);
}

async function lift(userId: string): Promise<string> {
  await account.client.apply('DELETE /v1/moderation/bans/:userId', { params: { userId } });
  return `Lifted the ban on ${userId}.`;
}

export function Bans() {
  const bans = usePages((query) => account.client.call('GET /v1/moderation/bans', { query }), '', POLL_MS);
  const submit = ({ userId = '', ...terms }: Query, form: HTMLFormElement) =>
    act(async () => {
      const text = await ban(userId, terms);
      form.reset();
      bans.reload();
      return text;
    });
  return (
    <>
      <p class="lead">{EFFECT}</p>
      <Form onSubmit={submit}>
        <Field label="User id" name="userId" isRequired />
        <Terms />
        <button type="submit" class="primary">
          Ban
        </button>
      </Form>
      <Loaded from={bans} empty={<Empty title="Nobody is banned" />}>
        {(rows) => (
          <div class="card">
            <Table
              label="Bans"
              rows={rows}
              keyOf={({ userId }) => userId}
              columns={{
                User: ({ userId }) => <a href={linkTo('search', { authorId: userId })}>{userId}</a>,
                Reason: ({ reason }) => reason,
                By: ({ by }) => by,
                Since: ({ at }) => <Ago at={at} />,
                Until: ({ until }) => (until ? fullTime(until) : 'For good'),
                Actions: ({ userId }) => (
                  <Action label={`Lift the ban on ${userId}`} run={() => lift(userId).finally(bans.reload)}>
                    Lift
                  </Action>
                ),
              }}
            />
          </div>
        )}
      </Loaded>
    </>
  );
}
