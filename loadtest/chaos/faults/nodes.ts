// Faults of the nodes themselves. Those of one group share their victims, so they take turns.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../cluster.ts';
import { anyOf } from '../load/workload.ts';
import type { ChaosNode } from '../node.ts';
import { commitAt, isBatch, type PostgresRequest } from '../postgres-requests.ts';
import type { Held } from '../postgres-tap.ts';
import type { Faults, Trial } from '../trial.ts';

const MINUTE_MS = 60_000;
const SHIFTED_FOR_MS = 8000;
const GUEST_STAY_MS = 2000;

export function hold(
  { trial, tap }: Cluster,
  matches: (request: PostgresRequest, sender: ChaosNode) => boolean,
): Promise<Held<ChaosNode>> {
  let held: Held<ChaosNode> | undefined;
  tap.trap({ matches, spring: (sprung) => (held = sprung) });
  return trial.until('a node sends the statement to strike at', () => held, 20);
}

/** By the node's own log, since `hubbub status` needs Redis. */
export function ownsPartitions(trial: Trial, node: ChaosNode): Promise<unknown> {
  const latest = () => node.output.match(/"partitions":\[[\d,]*\]/g)?.at(-1);
  return trial.until(`${node.name} owns partitions`, () => /\d/.test(latest() ?? ''), 50);
}

export function memberFaults(cluster: Cluster) {
  const { trial, members } = cluster;

  async function anOwner(): Promise<ChaosNode> {
    const node = anyOf(members);
    await ownsPartitions(trial, node);
    return node;
  }

  /** It wakes only when the others have taken over and gone on. */
  async function freeze(node: ChaosNode, beforeWaking?: () => unknown): Promise<void> {
    node.process.kill('SIGSTOP');
    await trial.everyPartitionWorks(node);
    beforeWaking?.();
    node.process.kill('SIGCONT');
  }

  /** Postgres gets the request up to `cutAt` before the freeze, and the rest after it. */
  async function freezeSending(
    matches: (request: PostgresRequest) => boolean,
    cutAt: (request: PostgresRequest) => number | undefined,
  ) {
    const held = await hold(cluster, (request, node) => members.includes(node) && matches(request));
    const { sender, request, toPostgres } = held;
    toPostgres.write(request.bytes.subarray(0, cutAt(request)));
    await freeze(sender, () => toPostgres.write(request.bytes.subarray(cutAt(request))));
  }

  // Were such a commit let in late, its messages would be sent a second time.
  const sendsMail = ({ statements }: PostgresRequest) =>
    statements.some(({ text, values }) => text.includes('insert into hubbub.mail') && values.includes('relayed-'));
  return {
    async 'node killed'() {
      const node = await anOwner();
      await node.stop('SIGKILL');
      await node.launch();
    },
    'owner frozen past its session': async () => freeze(await anOwner()),
    'owner frozen with a commit on the way': () => freezeSending(sendsMail, () => 0),
    'owner frozen inside a transaction': () => freezeSending(isBatch, commitAt),
    async 'nodes restarted in turn'() {
      for (const node of members) {
        await node.stop('SIGTERM');
        await node.launch();
      }
    },
  } satisfies Faults;
}

export function guestFaults({ trial, guest }: Cluster): Faults {
  const visit = (role: string, signal: NodeJS.Signals) => async () => {
    await guest.launch({ HUBBUB_ROLES: role });
    if (role.includes('processor')) await ownsPartitions(trial, guest);
    await sleep(GUEST_STAY_MS);
    await guest.stop(signal);
  };
  return {
    'ingress killed': visit('ingress', 'SIGKILL'),
    'processor killed': visit('processor', 'SIGKILL'),
    'projection worker killed': visit('projections', 'SIGKILL'),
    'node joined and left': visit('ingress,processor,projections', 'SIGTERM'),
  };
}

export function clockFaults({ members }: Cluster): Faults {
  const shift = (byMs: number) => async () => {
    const node = anyOf(members);
    node.shiftClock(byMs);
    await sleep(SHIFTED_FOR_MS);
    node.shiftClock(0);
  };
  return { 'clock a minute ahead': shift(MINUTE_MS), 'clock a minute behind': shift(-MINUTE_MS) };
}
