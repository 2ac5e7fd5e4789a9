import { account } from '../account.ts';
import { Action, Actions } from '../parts/action.tsx';
import { Field, Form, Submit } from '../parts/form.tsx';
import { Ago, fullTime } from '../parts/format.tsx';
import { Empty, Table } from '../parts/layout.tsx';
import { Loaded, usePages } from '../parts/loading.tsx';
import type { Query } from '../place.ts';
import { banByName, EFFECT, Terms } from './banning.tsx';
import { describePerson, type Person, PersonLink } from './people.tsx';

async function lift(user: Person): Promise<string> {
  await account.client.apply('DELETE /v1/moderation/bans/:userId', { params: { userId: user.id } });
  return `Lifted the ban on ${describePerson(user)}.`;
}

export function Bans() {
  const bans = usePages((query) => account.client.call('GET /v1/moderation/bans', { query }));
  async function submit({ q = '', ...terms }: Query, form: HTMLFormElement) {
    const done = await banByName(q, terms);
    if (done !== undefined) form.reset();
    return done;
  }
  return (
    <>
      <p class="lead">{EFFECT}</p>
      <Form onSubmit={submit}>
        <Field label="Name or user id" name="q" isRequired />
        <Terms />
        <Submit look="primary">Ban</Submit>
      </Form>
      <Loaded from={bans} empty={<Empty title="Nobody is banned" />}>
        {(rows) => (
          <div class="card">
            <Table
              label="Bans"
              rows={rows}
              keyOf={({ userId }) => userId}
              columns={{
                User: ({ user }) => <PersonLink {...user} />,
                Reason: ({ reason }) => reason,
                By: ({ by }) => by,
                Since: ({ at }) => <Ago at={at} />,
                Until: ({ until }) => (until ? fullTime(until) : 'For good'),
                Actions: ({ user }) => (
                  <Actions>
                    <Action label={`Lift the ban on ${user.id}`} run={() => lift(user)}>
                      Lift
                    </Action>
                  </Actions>
                ),
              }}
            />
          </div>
        )}
      </Loaded>
    </>
  );
}
