// An installation with something of everything in it, and the checks that a copy of it must pass.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { Mode } from '../../loadtest/lab/installation.ts';
import { seedEmbedded } from './databases.ts';
import { eventually, fixture, Hubbub } from './hubbub.ts';
import { runCommand } from './node.ts';
import { gate, startService, workshopOf } from './workshop.ts';

export const TEXTS = ['好', '𠮷', '👨‍👩‍👧‍👦', 'שלום עולם', '<b>x</b>', '=1+1', 'a "b" \\n\nc'];

/** Starts no node, and is removed when the test ends. */
export async function install(mode: Mode, env: Record<string, string> = {}, config = 'export-app.ts') {
  const hubbub = new Hubbub();
  onTestFinished(() => hubbub.destroy());
  await hubbub.create(mode, { config: fixture(config), env });
  if (mode === 'embedded') await seedEmbedded(hubbub.env.HUBBUB_DATA_DIR);
  return hubbub;
}

export function command(hubbub: Hubbub, args: string[], env: Record<string, string> = {}) {
  const port = hubbub.first?.url ? new URL(hubbub.first.url).port : '0';
  return runCommand(args, { ...hubbub.env, PORT: port, ...env }, hubbub.folder);
}

export async function exportOf(hubbub: Hubbub, env?: Record<string, string>) {
  const path = join(hubbub.folder, `${randomBytes(4).toString('hex')}.jsonl.gz`);
  expect(await command(hubbub, ['export', path], env)).toMatchObject({ code: 0, stderr: '' });
  return path;
}

export async function restore(hubbub: Hubbub, path: string) {
  const { code, stdout, stderr } = await command(hubbub, ['restore', path]);
  expect(code, stderr).toBe(0);
  return stdout;
}

/** An outside service that answers no call until it is opened. */
export async function slowService() {
  const { opened, open } = gate();
  const service = await startService(({ body }) => opened.then(() => [200, body.text]));
  onTestFinished(() => void service.close());
  return { ...service, open };
}

const KEYED = { headers: { 'idempotency-key': 'once' } };

export async function fillWorkshop(hubbub: Hubbub) {
  const { ask, post, sql } = workshopOf(hubbub);
  for (const text of TEXTS) await ask('ledger', '茶/1', 'note', { text });
  await ask('ledger', 'keyed', 'note', { text: 'once' }, KEYED);
  await ask('ledger', 'a', 'add', { names: ['tea'], amount: 3 });
  await ask('ledger', 'b', 'add', { names: ['tea'], amount: 4 });
  await ask('ledger', 'timed', 'remind', { name: 'later', inMs: 3e12 });
  await ask('ledger', 'broken', 'misbehave', { how: 'throw' });
  await ask('errand', 'held', 'call', { effect: 'plain', texts: ['slow'], hold: true });
  await post('errand', 'held', 'note', { text: 'parked' });
  await eventually(async () => expect(await sql('select from hubbub.parked')).toHaveLength(1));
  await sql("delete from shelves where label = 'seeded and removed'");
  await sql(
    `insert into books (shelf, title, details, tags, price, weight, cover, added_at) values
       (1, $1, '{"n": 9007199254740993}', '{"a,b",null}', 0.10, 0.1::float8 + 0.2, '\\x00ff', '2020-02-29 12:00:00.000001+08'),
       (1, null, 'null', '{}', null, 'NaN', '', null)`,
    TEXTS.join('\u2028'),
  );
}

/** Makes every commit of the processor fail, so that events stay in the log. Gives what lets them go on. */
export async function stallProcessor(hubbub: Hubbub) {
  const { sql } = workshopOf(hubbub);
  await sql('alter table hubbub.partitions add constraint stalled check (false) not valid');
  return () => sql('alter table hubbub.partitions drop constraint stalled');
}

export async function queueEvents(hubbub: Hubbub) {
  await stallProcessor(hubbub);
  for (const text of ['1', '2', '3']) {
    expect((await workshopOf(hubbub).post('ledger', 'queued', 'note', { text })).status).toBe(202);
  }
}

/** The service must not have answered yet. */
export async function checkWorkshop(hubbub: Hubbub, service: { open(): void }) {
  const { ask, notes, expectNotes, sql } = workshopOf(hubbub);
  expect((await hubbub.first.get('/totals/tea')).body).toMatchObject({ total: 7, holders: 2 });
  expect(await notes('ledger', '茶/1')).toEqual(TEXTS);
  await expectNotes('ledger', 'queued', ['1', '2', '3']);
  expect((await ask('ledger', 'keyed', 'note', { text: 'once' }, KEYED)).result).toEqual({ count: 1 });
  expect(await notes('ledger', 'keyed')).toEqual(['once']);

  expect(await notes('errand', 'held')).toEqual([]);
  service.open();
  await expectNotes('errand', 'held', ['done slow', 'parked']);
  expect(await sql("update hubbub.timers set due_at = 1 where actor = 'ledger/timed' returning name")).toHaveLength(1);
  await expectNotes('ledger', 'timed', ['later@3000000000000']);
  await ask('ledger', 'broken', 'misbehave', { how: 'throw' });
  expect(await sql('select from hubbub.dead_letters')).toHaveLength(2);

  expect(await sql('select shelves::text as row from shelves')).toEqual([{ row: '(1,seeded)' }]);
  const columns = ['title_length', 'details', 'tags', 'price', 'weight', 'cover', 'added_at'];
  expect(await sql(`select title, concat_ws('|', ${columns}) as rest from books order by id`)).toEqual([
    {
      title: TEXTS.join('\u2028'),
      rest: '46|{"n": 9007199254740993}|{"a,b",NULL}|0.10|0.30000000000000004|\\x00ff|2020-02-29 04:00:00.000001+00',
    },
    { title: null, rest: 'null|{}|NaN|\\x' },
  ]);
  expect(await sql('insert into books (shelf) values (1) returning id')).not.toEqual([{ id: 1 }]);
  expect(await sql("select from pg_constraint where conname = 'books_shelf_fkey'")).toHaveLength(1);
}

/** Gives the paths whose answers a copy must repeat. */
export async function fillFeatures({ first: node }: Hubbub) {
  const write = (as, method, path, body?) => node.settle(method, path, { as, body });
  const { id: rootId } = await write('ann', 'POST', '/v1/targets/t/comments', { text: 'root' });
  for (const text of TEXTS) await write('bob', 'POST', '/v1/targets/t/comments', { text, parentId: rootId });
  await write('bob', 'PUT', `/v1/comments/${rootId}/like`);
  await write('bob', 'PUT', '/v1/targets/t/like');
  await write('bob', 'PUT', '/v1/users/ann/follow');
  const { id: session } = await write('ann', 'POST', '/v1/sessions', {});
  await write('ann', 'POST', `/v1/sessions/${session}/messages`, { text: TEXTS.join(' ') });
  const read = async (path) => (await node.get(path, { as: 'ann' })).body;
  await eventually(async () => {
    expect((await read(`/v1/sessions/${session}/messages`)).items.length).toBeGreaterThan(1);
    expect((await read(`/v1/comments/${rootId}/replies`)).items.map(({ text }) => text)).toEqual(TEXTS);
    expect((await read('/v1/targets/t/comments')).items).toMatchObject([{ likeCount: 1 }]);
    expect((await read('/v1/targets/t/likers')).items).toHaveLength(1);
    expect((await read('/v1/users/bob')).followingCount).toBe(1);
    expect((await read('/v1/me/notifications')).items.map(({ kind }) => kind)).toEqual(
      expect.arrayContaining(['like', 'follow']),
    );
  });
  return [
    ...['', '/comments', '/likers'].map((part) => `/v1/targets/t${part}`),
    ...['', '/replies'].map((part) => `/v1/comments/${rootId}${part}`),
    ...['/v1/users/ann', '/v1/users/bob', '/v1/me/notifications', '/v1/sessions', `/v1/sessions/${session}/messages`],
  ];
}

/** A channel's cursor is left out, since a restore raises it. */
export function answersOf({ first: node }: Hubbub, paths: string[]) {
  return Promise.all(
    paths.map(async (path) => {
      const { status, body } = await node.get(path, { as: 'ann' });
      expect(status, path).toBe(200);
      return { ...body, cursor: undefined };
    }),
  );
}
