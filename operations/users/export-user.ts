// One user's data, a page at a time.

import { type Static, Type } from 'typebox';
import type { App } from '../../api/app.ts';
import type { Sql } from '../../platform/database/database.ts';
import { STATE, splitName } from '../../store/entries.ts';
import type { EntryPosition } from '../../store/entry-scans.ts';
import { listEntries } from '../../store/entry-scans.ts';
import { findUserEntries } from './find-user.ts';

const PAGE_ITEMS = 500;
const PAGE_MS = 1000;
/** Collections start with a letter, so this follows all of an actor's entries. */
const LAST_ENTRY = '~';

export const UserItemSchema = Type.Object({
  actor: Type.String(),
  actorKey: Type.String(),
  collection: Type.Optional(Type.String({ description: "Left out, with the key, for an actor's state." })),
  key: Type.Optional(Type.String()),
  value: Type.Unknown(),
});
export type UserItem = Static<typeof UserItemSchema>;

export interface Position {
  after: EntryPosition;
  /** The rest of this actor is the user's. */
  isOwn: boolean;
}

interface Page {
  items: UserItem[];
  next: Position | undefined;
}

function toItem([actor, entry]: EntryPosition, value: unknown): UserItem {
  const [type, actorKey] = splitName(actor);
  const [collection, key] = splitName(entry);
  return { actor: type, actorKey, ...(collection !== STATE && { collection, key }), value };
}

async function readOwnActor(sql: Sql, { actors }: App, [actor, after]: EntryPosition): Promise<Page> {
  const rows = await listEntries(sql, [actor], { after, limit: PAGE_ITEMS });
  const collections = actors.get(splitName(actor)[0])?.collections;
  const items = rows.flatMap(({ entry, value }) => {
    const source = collections?.[splitName(entry)[0]];
    return source ? [toItem([actor, entry], source.read(value))] : [];
  });
  const last = rows[PAGE_ITEMS - 1];
  return { items, next: { after: [actor, last?.entry ?? LAST_ENTRY], isOwn: last !== undefined } };
}

async function readMatches(sql: Sql, app: App, userId: string, after: EntryPosition): Promise<Page> {
  const { matches, next } = await findUserEntries(sql, app.userData, userId, after);
  const items: UserItem[] = [];
  let wholeActor: string | undefined;
  for (const { position, entry, rules } of matches) {
    if (position[0] === wholeActor) continue;
    if (rules.some(({ ownsActor }) => ownsActor)) {
      // Read here, since searching again after each of a user's many actors would read the same chunk each time.
      const own = await readOwnActor(sql, app, position);
      items.push(toItem(position, entry.value), ...own.items);
      if (own.next?.isOwn || items.length >= PAGE_ITEMS) return { items, next: own.next };
      [wholeActor] = position;
    } else {
      const shown = rules.map(({ show }) => show(entry, userId)).filter((value) => value !== undefined);
      items.push(...shown.map((value) => toItem(position, value)));
      if (items.length >= PAGE_ITEMS) return { items, next: { after: position, isOwn: false } };
    }
  }
  return { items, next: next && { after: next[0] === wholeActor ? [next[0], LAST_ENTRY] : next, isOwn: false } };
}

export async function readUserPage(sql: Sql, app: App, userId: string, from: Position): Promise<Page> {
  const endAt = performance.now() + PAGE_MS;
  const page: Page = { items: [], next: from };
  while (page.next && page.items.length < PAGE_ITEMS && performance.now() < endAt) {
    const { after, isOwn } = page.next;
    const { items, next } = await (isOwn ? readOwnActor(sql, app, after) : readMatches(sql, app, userId, after));
    page.items.push(...items);
    page.next = next;
  }
  return page;
}
