import { defineRoute, readSource, Type } from '../../../index.ts';
import { fold, ListOf, Nullable, UserText } from '../../common/index.ts';
import { STAFF } from '../../targets/index.ts';
import { loadPeople, PersonSchema } from '../search/people.ts';
import { BanSchema, banActor, isInForce, showBan } from './bans.ts';

const SHOWN = 20;
/** A guest has a row for each comment. */
const READ_ROWS = 1000;

export const peopleRoute = defineRoute({
  path: '/v1/moderation/people',
  summary: `Find up to ${SHOWN} people: the one with this id, and then those whose name starts with it`,
  allow: STAFF,
  query: Type.Object({ q: UserText(256) }),
  response: ListOf(Type.Object({ ...PersonSchema.properties, ban: Nullable(BanSchema) })),
  async handle({ node, query: { q } }) {
    const rows = await node.adminDb.query<{ id: string }>(
      `select id from (
         select $1::text as id, '' as folded where exists (select from people_names where user_id = $1)
           or exists (select from comment_search where author_id = $1) or exists (select from moderation_bans where user_id = $1)
         union all
         (select user_id, folded from people_names where folded between $2 and $3 order by folded limit ${READ_ROWS})
       ) found group by id order by min(folded), id limit ${SHOWN}`,
      [q, fold(q).trim(), `${fold(q).trim()}\u{10ffff}`],
    );
    const ids = rows.map(({ id }) => id);
    const personOf = await loadPeople(node.adminDb, ids);
    const states = await readSource(
      node.adminDb,
      banActor.state,
      ids.map((actorKey) => ({ actorKey })),
    );
    const items = ids.map((id, index) => {
      const ban = states[index]?.ban;
      return { ...personOf(id), ban: ban && isInForce(ban.until, node.clock()) ? showBan(ban) : null };
    });
    return { items, nextCursor: null };
  },
});
