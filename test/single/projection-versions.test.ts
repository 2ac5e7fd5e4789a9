import { defineActor, defineFeature, defineProjection, defineRoute, Type } from 'hubbub';
import { startHubbub } from 'hubbub/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openInMemory } from '../../platform/database/embedded/in-memory.ts';
import { VersionWatch } from '../../projections/version-watch.ts';
import { ensureLiveCopies, listCopies } from '../../store/copies.ts';
import { loadFollowedSources } from '../../store/followed-sources.ts';
import { claimInstallation } from '../../store/installation.ts';
import { engineMigrations, migrate } from '../../store/migrate.ts';
import { silentLogger } from '../support/databases.ts';

const jar = defineActor({
  name: 'jar',
  state: () => ({ cents: 0 }),
  messages: { add: { schema: Type.Integer(), handle: ({ state }, cents) => void Object.assign(state, { cents }) } },
});

function release({ version = 1, column = 'cents', extra = '', gate = 'select' } = {}) {
  const projection = defineProjection({
    name: 'jars',
    version,
    tables: `create table jars (name text primary key, ${column} int not null); ${extra}`,
    sources: { jars: jar.state },
    apply({ jars }, out) {
      for (const { actorKey, after } of jars) out.upsert('jars', { name: actorKey }, { [column]: after.cents });
      out.sql(gate);
    },
  });
  const route = (path, text) =>
    defineRoute({
      path,
      summary: '',
      allow: 'anyone',
      response: Type.Unknown(),
      handle: ({ node }) => node.db.query(text),
    });
  const routes = [route('/jars', `select ${column} from jars`), route('/other', 'select 1 as one')];
  return { projection, features: [defineFeature({ name: 'jars', actors: [jar], projections: [projection], routes })] };
}

async function start() {
  const hubbub = await startHubbub({ features: release().features }, { logLevel: 'silent' });
  onTestFinished(() => hubbub.close());
  await hubbub.send(jar, 'a', 'add', 5);
  return { hubbub, deploy: (options) => hubbub.restart({ features: release(options).features }) };
}

test('changed columns or keys need a new version, and a new index does not', async () => {
  const { hubbub, deploy } = await start();
  await expect(deploy({ column: 'total' })).rejects.toThrow(
    /adds jars.total integer not null, drops jars.cents.*Set version: 2/,
  );
  await expect(deploy({ extra: 'create unique index on jars (cents)' })).rejects.toThrow('adds the key jars (cents)');
  await deploy({ extra: 'create index on jars (cents) -- for ranking' });
  expect((await hubbub.get('/jars')).body).toEqual([{ cents: 5 }]);
});

test('new code waits for its own tables, and then a rollback brings the old ones back', async () => {
  const { hubbub, deploy } = await start();
  await expect(deploy({ version: 2, column: 'total', gate: 'select from public.gate' })).rejects.toThrow('gate');
  expect((await hubbub.get('/other')).status).toBe(200);
  expect((await hubbub.get('/jars')).body).toMatchObject({
    status: 503,
    detail: 'The projection "jars" is being built.',
  });
  const waiting = hubbub.get('/jars');
  await hubbub.sql('create table public.gate ()');
  expect((await waiting).body).toEqual([{ total: 5 }]);

  await deploy();
  expect((await hubbub.get('/jars')).body).toEqual([{ cents: 5 }]);
});

test('a rollback before the swap drops the newer copy, so that the outbox empties', async () => {
  const { hubbub, deploy } = await start();
  await expect(deploy({ version: 2, gate: 'select from public.gate' })).rejects.toThrow('gate');
  await deploy();
  expect(await hubbub.sql('select version from hubbub.projection_copies')).toEqual([{ version: 1 }]);
  expect((await hubbub.get('/jars')).body).toEqual([{ cents: 5 }]);
});

test("the outbox holds every source while a copy of the first release's is in use, and then only those followed", async () => {
  const db = await openInMemory();
  onTestFinished(() => db.close());
  await migrate(db, [engineMigrations]);
  await claimInstallation(db, 1, 'table');
  await ensureLiveCopies(db, [release().projection]);
  const follows = async () => {
    const followed = await loadFollowedSources(db);
    return [followed('jar', '$state'), followed('jar', 'coins')];
  };
  await db.query('update hubbub.projection_copies set definition = null');
  expect(await follows()).toEqual(['jar/$state', 'jar/coins']);
  await ensureLiveCopies(db, [release().projection]);
  expect(await follows()).toEqual(['jar/$state', undefined]);
});

test('in a cluster, newer tables are replaced only once no node runs their code, however far behind they are', async () => {
  const db = await openInMemory();
  onTestFinished(() => db.close());
  await migrate(db, [engineMigrations]);
  await claimInstallation(db, 1, 'table');
  const [older, newer] = [1, 2].map((version) => [release({ version }).projection]);
  await ensureLiveCopies(db, newer);
  await db.query(`insert into hubbub.changes values (0, 1, 0, 0, 1, '{}', '')`);
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const [old, fresh] = [older, newer].map(
    (projections) => new VersionWatch({ db, projections, isAlone: false, runsProjections: true, logger: silentLogger }),
  );
  async function versionsAfter(looks, ...watches) {
    for (let look = 0; look < looks; look++) {
      vi.advanceTimersByTime(60_000);
      for (const watch of watches) await watch.look();
    }
    return (await listCopies(db)).map(({ version }) => version);
  }
  expect(await versionsAfter(20, old, fresh)).toEqual([2]);
  expect(await versionsAfter(4, old)).toEqual([2]);
  expect(await versionsAfter(4, old)).toEqual([2, 1]);
  expect(await versionsAfter(1, fresh, old)).toEqual([2]);
});
