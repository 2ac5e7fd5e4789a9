// Postgres with TLS, a standby and PgBouncer, and Redis with TLS or in cluster mode.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { ReplicaPages } from '../../ingress/reads/replica-pages.ts';
import { upTo } from '../../loadtest/lab/client.ts';
import { runSql } from '../../loadtest/lab/services.ts';
import { checkPostgres, openPostgres } from '../../platform/database/postgres.ts';
import { holdSingleNodeLock } from '../../platform/database/single-node-lock.ts';
import { stopDaemon } from '../../scripts/services/daemon.mjs';
import { startPgBouncer } from '../../scripts/services/pgbouncer.mjs';
import { promotePostgres, startPostgres } from '../../scripts/services/postgres.mjs';
import { run } from '../../scripts/services/programs.mjs';
import { startRedis } from '../../scripts/services/redis.mjs';
import { FrameBuilder, loadVersions } from '../../store/channels.ts';
import { engineMigrations, migrate } from '../../store/migrate.ts';
import { describeDatabaseContract } from '../support/database-contract.ts';
import { silentLogger } from '../support/databases.ts';
import { eventually, Hubbub, tokenFor, unique } from '../support/hubbub.ts';
import { freePorts } from '../support/kafka-brokers.ts';
import { makeCertificates, useDaemonFolders } from '../support/managed.ts';
import { runCommand, SECRET } from '../support/node.ts';
import { scrape } from '../support/operator.ts';
import { proxyForTest, startTcpProxy } from '../support/tcp-proxy.ts';

vi.setConfig({ testTimeout: 180_000 });
const folderOf = useDaemonFolders();
const { authority, cert, key } = makeCertificates(folderOf('certificates'));
const [primary, standby, pooler, redis, redisTls, redisCluster, redisClusterBus] = await freePorts(7);

let replication;
afterAll(() => replication.close());

const startPooler = () =>
  startPgBouncer(folderOf('pooler'), {
    port: pooler,
    serverPort: primary,
    settings: {
      default_pool_size: 5,
      client_tls_sslmode: 'allow',
      client_tls_cert_file: cert,
      client_tls_key_file: key,
    },
  });

beforeAll(async () => {
  const settings = ['ssl=on', `ssl_cert_file=${cert}`, `ssl_key_file=${key}`];
  await startPostgres(folderOf('primary'), { port: primary, detached: false, settings, hasStandbys: true });
  const tls = [`tls-port ${redisTls}`, `tls-cert-file ${cert}`, `tls-key-file ${key}`, 'tls-auth-clients no'];
  replication = await startTcpProxy(primary);
  const following = { primaryPort: replication.port, settings: ['wal_retrieve_retry_interval=100ms'] };
  await Promise.all([
    startPostgres(folderOf('standby'), { port: standby, detached: false, ...following }),
    startPooler(),
    startRedis(folderOf('redis'), { port: redis, detached: false, settings: tls }),
  ]);
});

/** Gives the function that makes its URL on a port. */
async function newDatabase(options = '') {
  const name = unique('test').replace('-', '_');
  await runSql(`postgres://hubbub@127.0.0.1:${primary}/hubbub`, `create database ${name} ${options}`);
  return Object.assign((port: number) => `postgres://hubbub@localhost:${port}/${name}`, { database: name });
}

async function install(mode: 'embedded' | 'cluster', env: Record<string, string>, config = {}) {
  const hubbub = new Hubbub();
  onTestFinished(() => hubbub.destroy());
  return hubbub.create(mode, { config: { limits: false, ...config }, env });
}

const post = (node, text: string, target = 't') =>
  node.settle('POST', `/v1/targets/${target}/comments`, {
    as: 'ann',
    body: { text },
    headers: { 'idempotency-key': text },
  });
const textsOn = async (node, target = 't') =>
  (await node.get(`/v1/targets/${target}/comments`)).body.items.map(({ text }) => text).sort();
const expectTexts = (node, texts: string[]) =>
  eventually(async () => expect(await textsOn(node)).toEqual(texts), 40_000);
const hasSchemas = async (url: string) =>
  (await runSql(url, "select from pg_namespace where nspname ~ '^hubbub'")).length > 0;

describeDatabaseContract(
  'Postgres behind PgBouncer',
  async () => openPostgres((await newDatabase())(pooler), { logger: silentLogger }),
  { keepsPlans: false },
);

describe('through PgBouncer in transaction mode', () => {
  test("the docs' recipe runs a cluster, outlasts the pooler's restart, and leaves nothing in its sessions", async () => {
    const url = await newDatabase();
    const recipe = readFileSync('docs/deployment.md', 'utf8').split('## Managed services')[1].split('```')[1];
    const own = recipe
      .replaceAll('/etc/hubbub/ca.pem', authority)
      .replace(/hubbub:PASSWORD@db\.example\.com:6432\/hubbub/, `hubbub@localhost:${pooler}/${url.database}`)
      .replace(/hubbub:PASSWORD@replica\.example\.com:5432\/hubbub\S*/, `hubbub@localhost:${standby}/${url.database}`)
      .replace(/:PASSWORD@redis\.example\.com:6380/, `localhost:${redisTls}`);
    const settings = [...own.matchAll(/^((?:DATABASE|REDIS|NODE)_\w+)=(.*)$/gm)].map(([, name, value]) => [
      name,
      value,
    ]);
    expect(settings).toHaveLength(5);
    const hubbub = await install('cluster', Object.fromEntries(settings));
    await hubbub.addNodes(2);
    await post(hubbub.first, 'a');
    await expectTexts(hubbub.second, ['a']);

    const readOnReplica = async (node) => (await scrape(node))['hubbub_queries_total{pool="pages"}'];
    await textsOn(hubbub.first, 'unread');
    expect(await readOnReplica(hubbub.first)).toBeGreaterThan(0);

    await stopDaemon(folderOf('pooler'), 'SIGKILL');
    await startPooler();
    await eventually(() => post(hubbub.second, 'b'), 40_000);
    const command = (...args) => runCommand(args, { ...hubbub.env, PORT: new URL(hubbub.first.url).port });
    expect(await command('rebuild', 'comment-lists')).toMatchObject({ code: 0 });
    expect(await command('export', join(hubbub.folder, 'export.gz'))).toMatchObject({ code: 0 });
    await expectTexts(hubbub.first, ['a', 'b']);

    const leftovers = `select pg_sleep(0.2)::text, current_setting('search_path') as path,
      current_setting('statement_timeout') as timeout, (select count(*)::int from pg_prepared_statements) as prepared`;
    for (const [row] of await Promise.all(upTo(5).map(() => runSql(url(pooler), leftovers)))) {
      expect(row).toMatchObject({ path: '"$user", public', timeout: '0', prepared: 0 });
    }
  });

  test("a single node's lock keeps others out, does not hold vacuum back, and goes with the node", async () => {
    const url = await newDatabase();
    const first = await holdSingleNodeLock(url(pooler), vi.fn());
    for (const port of [pooler, primary]) {
      await expect(holdSingleNodeLock(url(port), vi.fn())).rejects.toThrow(/Another Hubbub process/);
    }
    const holders = `select backend_xmin from pg_stat_activity join pg_locks using (pid)
      where locktype = 'advisory' and granted and datname = current_database()`;
    await eventually(async () => expect(await runSql(url(primary), holders)).toEqual([{ backend_xmin: null }]));
    await first.release();
    await (await holdSingleNodeLock(url(primary), vi.fn())).release();

    const hubbub = await install('embedded', { DATABASE_URL: url(pooler) });
    await post(await hubbub.addNode(), 'a');
    await hubbub.restart('SIGKILL', { DATABASE_URL: url(primary) });
    await expectTexts(hubbub.first, ['a']);
  });
});

test.each([
  ['by itself', 15, {}],
  ['when it is told to', 10, { DATABASE_CONNECTIONS: '10' }],
])('a node with many workers stays within a small plan %s', async (_, limit, env) => {
  const url = await newDatabase(`connection limit ${limit}`);
  const hubbub = await install(
    'embedded',
    { DATABASE_URL: url(primary), ...env },
    { processorWorkers: 2, projectionWorkers: 3 },
  );
  const node = await hubbub.addNode();
  const admin = { token: tokenFor('operator', { roles: ['admin'] }) };
  const statuses = await Promise.all(
    upTo(60).map(async (index) => {
      await post(node, `text ${index}`, `t${index}`);
      const answers = [node.get(`/v1/targets/t${index}/comments`), node.get('/v1/admin/dead-letters', admin)];
      return (await Promise.all(answers)).map(({ status }) => status);
    }),
  );
  expect(new Set(statuses.flat())).toEqual(new Set([200]));
  const sizes = Object.entries(await scrape(node)).filter(([name]) => name.startsWith('hubbub_pool_size'));
  expect(sizes.reduce((sum, [, size]) => sum + size, 0)).toBeLessThanOrEqual(limit - 2);
  expect(node.output).not.toMatch(/too many connections/);
});

describe('a start is refused, with a remedy that works and before anything is changed,', () => {
  async function check(url: string) {
    const db = openPostgres(url, { logger: silentLogger });
    return checkPostgres(db).finally(() => db.close());
  }

  test('for a certificate from a private authority, or for another name', async () => {
    const url = `${(await newDatabase())(primary)}?sslmode=require`;
    await expect(check(url)).rejects.toThrow(/not trusted.*Add sslrootcert=FILE to DATABASE_URL/);
    await check(`${url}&sslrootcert=${authority}`);
    const byAddress = `${url}&sslrootcert=${authority}`.replace('localhost', '127.0.0.1');
    const { message } = await check(byAddress).catch((error) => error);
    await check(byAddress.replace('sslmode=require', /sslmode=\S+true/.exec(message)[0]));
  });

  test('for a user who owns both schemas but may not create one', async () => {
    const url = await newDatabase();
    await runSql(url(primary), 'create schema hubbub; create schema hubbub_app');
    await runSql(url(primary), `revoke create on database ${url.database} from hubbub`);
    const hubbub = await install('embedded', { DATABASE_URL: url(primary) });
    const { code, stderr } = await runCommand(['start'], hubbub.env);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/may not create schemas.*`GRANT .*`/)]);
    expect(await runSql(url(primary), "select from pg_tables where schemaname ~ '^hubbub'")).toEqual([]);
    await runSql(url(primary), stderr.split('`')[1]);
    expect(await post(await hubbub.addNode(), 'a')).toMatchObject({ status: 'applied' });
  });

  test('for Redis in cluster mode, or with a private authority', async () => {
    const start = (settings) =>
      startRedis(folderOf('redis-cluster'), { port: redisCluster, detached: false, settings });
    await start(['cluster-enabled yes', `cluster-port ${redisClusterBus}`]);
    const ask = (...args) => run('redis-cli', ['-p', String(redisCluster), ...args]);
    await ask('cluster', 'addslotsrange', '0', '16383');
    await eventually(async () => expect(await ask('cluster', 'info')).toContain('cluster_state:ok'));
    const hubbub = await install('cluster', { REDIS_URL: `redis://127.0.0.1:${redisCluster}` });
    const refusal = async (env = {}) => (await runCommand(['start'], { ...hubbub.env, ...env })).stderr;
    expect(await refusal()).toMatch(/^hubbub: .*cluster mode.*\(cluster-enabled no\)/);
    expect(await refusal({ REDIS_URL: `rediss://localhost:${redisTls}` })).toMatch(/not trusted.*NODE_EXTRA_CA_CERTS/);
    expect(await hasSchemas(hubbub.env.DATABASE_URL)).toBe(false);

    await stopDaemon(folderOf('redis-cluster'));
    await start(['cluster-enabled no']);
    const node = await hubbub.addNode();
    const erasing = runCommand(['user', 'erase', 'ann', '--yes'], { HUBBUB_URL: node.url, HUBBUB_SECRET: SECRET });
    expect(await erasing).toMatchObject({ code: 0 });
  });
});

test('pages come from a replica only while it has their version, keeps up and answers', async () => {
  const url = await newDatabase();
  const address = await proxyForTest(url(standby).replace('localhost', '127.0.0.1'));
  const db = openPostgres(url(primary), { logger: silentLogger });
  const replica = openPostgres(address.url, { logger: silentLogger, isReadOnly: true, mayBeStandby: true });
  onTestFinished(async () => {
    replication.restore();
    await Promise.all([db.close(), replica.close()]);
  });
  await migrate(db, [engineMigrations]);
  const pages = new ReplicaPages(db, replica, silentLogger);
  const view = {
    channel: (key) => key,
    async load(sql, requests) {
      const [{ source }] = await sql.query(
        "select case when pg_is_in_recovery() then 'replica' else 'primary' end as source",
      );
      return requests.map(({ key }) => `${key} from ${source}`);
    },
  };
  const load = async (versions?) => {
    const loaded = await pages.load(view, ['a', 'b'], versions ?? (await loadVersions(db, ['a', 'b'])), 0);
    return loaded.map(({ value }) => value);
  };
  const [fromReplica, fromPrimary] = ['replica', 'primary'].map((source) => [`a from ${source}`, `b from ${source}`]);
  await eventually(async () => expect(await load()).toEqual(fromReplica));
  await eventually(async () => expect(await load([1, 0])).toEqual(['a from primary', 'b from replica']));

  replication.cut();
  const frames = new FrameBuilder();
  frames.add('a');
  await db.batch([frames.statement(1, 0)]);
  expect(await load()).toContain('a from primary');
  await eventually(async () => expect(await load()).toEqual(fromPrimary));
  replication.restore();
  await eventually(async () => expect(await load()).toEqual(fromReplica));

  address.silence();
  expect(await load()).toEqual(fromPrimary);
  address.restore();
  await eventually(async () => expect(await load()).toEqual(fromReplica));
});

// The last, since it ends the primary.
test('a node is not ready while its address leads to a standby, and goes on when it leads to a primary', async () => {
  const url = await newDatabase();
  const address = await proxyForTest(url(primary));
  const hubbub = await install('embedded', { DATABASE_URL: address.url.replace('localhost', '127.0.0.1') });
  const node = await hubbub.addNode();
  const expectReadiness = (status) => eventually(async () => expect((await node.get('/readyz')).status).toBe(status));
  await post(node, 'a');

  address.leadTo(standby);
  address.cut();
  address.restore();
  const visits = `select from pg_stat_database where datname = '${url.database}' and sessions > 3`;
  await eventually(async () =>
    expect(await runSql(`postgres://hubbub@127.0.0.1:${standby}/hubbub`, visits)).toHaveLength(1),
  );
  await expectReadiness(503);
  expect((await node.request('POST', '/v1/targets/t/comments', { as: 'ann', body: { text: 'no' } })).status).toBe(503);
  // Connections that are open stay where they are, as they do when a name is pointed elsewhere.
  address.leadTo(primary);
  await expectReadiness(200);
  await eventually(() => post(node, 'b'));

  await eventually(async () => expect(await runSql(url(standby), 'select from hubbub_app.comments')).toHaveLength(2));
  await stopDaemon(folderOf('primary'), 'SIGQUIT');
  address.leadTo(standby);
  await expectReadiness(503);
  await promotePostgres(folderOf('standby'));
  await expectReadiness(200);
  await eventually(() => post(node, 'c'));
  await expectTexts(node, ['a', 'b', 'c']);
});
