import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startEmbedded } from '../../dist/platform/database/embedded/embedded.js';
import { embeddedClient } from '../../platform/database/embedded/client.ts';
import type { Embedded } from '../../platform/database/embedded/embedded.ts';
import { openInMemory } from '../../platform/database/embedded/in-memory.ts';
import { describeDatabaseContract } from '../support/database-contract.ts';
import { seedEmbedded, silentLogger } from '../support/databases.ts';

const folder = mkdtempSync(join(tmpdir(), 'hubbub-'));
let embedded: Embedded;
afterAll(async () => {
  await embedded?.close();
  rmSync(folder, { recursive: true });
});

describeDatabaseContract('The embedded database', async () => {
  await seedEmbedded(folder);
  embedded = await startEmbedded(folder, silentLogger);
  return embeddedClient(embedded.connect());
});

describeDatabaseContract('The in-memory database', openInMemory);

test('the in-memory database leaves the exit code of its process alone', () => {
  expect(process.exitCode ?? 0).toBe(0);
});
