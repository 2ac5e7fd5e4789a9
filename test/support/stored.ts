// The files in test/fixtures/stored, a folder for each release, and the checks that opening one must pass.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { decode } from '@msgpack/msgpack';
import { expect } from 'vitest';
import { checkWorkshop } from './export-scene.ts';
import { eventually, fixture, type Hubbub, tokenFor } from './hubbub.ts';

export const RELEASES = readdirSync(fixture('stored')).filter((name) => /^\d/.test(name));
export const storedPath = (release: string, name: string) => fixture(`stored/${release}/${name}`);
export const readStored = (release: string, name: string) => readFileSync(storedPath(release, name));

/** A folder is packed as msgpack `[path, bytes]` pairs, with nil for a directory's bytes. */
export function unpackFolder(packed: Buffer, folder: string) {
  for (const [path, bytes] of decode(brotliDecompressSync(packed))) {
    if (bytes) writeFileSync(join(folder, path), bytes);
    else mkdirSync(join(folder, path), { recursive: true, mode: 0o700 });
  }
}

export async function readAsStaff({ first: node }: Hubbub, path: string) {
  const { status, body } = await node.get(path, { token: tokenFor('ann', { roles: ['moderator'] }) });
  expect(status, path).toBe(200);
  return JSON.parse(JSON.stringify({ ...body, cursor: undefined }));
}

/** Starts a node on it. A later release may add fields to the answers, but must lose none. */
export async function checkStored(hubbub: Hubbub, service: { open(): void }, release: string, source: string) {
  const { answers, eventIds } = JSON.parse(readStored(release, `${source}.json`).toString());
  await hubbub.addNode();
  for (const [path, answer] of Object.entries(answers)) {
    // A projection whose version has risen is rebuilt first.
    await eventually(async () => expect(await readAsStaff(hubbub, path), path).toMatchObject(answer));
  }
  // Before any write, which would let outcomes of this age expire.
  for (const eventId of eventIds) {
    await eventually(async () => expect((await readAsStaff(hubbub, `/v1/events/${eventId}`)).status).toBe('applied'));
  }
  // Both were stored under an earlier way of splitting text.
  const { id, text } = answers['/v1/moderation/comments'].items.find(({ status }) => status === 'visible');
  const found = await readAsStaff(hubbub, `/v1/comments/search?q=${encodeURIComponent(text)}`);
  expect(found.items).toContainEqual(expect.objectContaining({ id }));
  const spam = await hubbub.first.request('POST', '/v1/targets/t/comments', { as: 'bob', body: { text: 'SPAM' } });
  expect(spam.body.code).toBe('blocked_word');
  await checkWorkshop(hubbub, service);
}
