// People as moderators meet them: by the name on a profile, or on a guest's comments.
import { type Sql, Type } from '../../../index.ts';
import { isGuestId, Nullable } from '../../common/index.ts';

export const PersonSchema = Type.Object(
  { id: Type.String(), name: Nullable(Type.String()), isGuest: Type.Boolean() },
  { title: 'Person' },
);

export async function loadPeople(sql: Sql, ids: readonly string[]) {
  const rows = await sql.query<{ id: string; name: string }>(
    `select id, name from unnest($1::text[]) as wanted(id),
       lateral (select name from people_names where user_id = id order by at desc limit 1) latest`,
    [[...new Set(ids)]],
  );
  const names = new Map(rows.map(({ id, name }) => [id, name]));
  return (id: string) => ({ id, name: names.get(id) ?? null, isGuest: isGuestId(id) });
}
