import {
  defineActor,
  defineMetric,
  defineRoute,
  defineWrite,
  type MinorWork,
  type NodeServices,
  Problem,
  type Static,
  Type,
} from '../../index.ts';

const POLL_EVERY_MS = 400;
const ONLY_KEY = 'all';

export type Work = MinorWork;

const Mode = Type.Enum(['auto', 'off', 'on'], {
  title: 'SwitchMode',
  description: '`auto` sheds under load, `off` always, `on` never.',
});
const Switches = Type.Object({ views: Mode, deepPages: Mode, likes: Mode });
type Switches = Static<typeof Switches>;
const SomeSwitches = Type.Partial(Switches);
const ALL_AUTO: Switches = { views: 'auto', deepPages: 'auto', likes: 'auto' };

export const shedMetric = defineMetric({
  name: 'hubbub_shed_total',
  help: 'Requests refused under load, or because an operator switched their kind off.',
  labels: ['work'],
});

export const switchboard = defineActor({
  name: 'switchboard',
  state: (): Partial<Switches> => ({}),
  messages: {
    set: {
      schema: SomeSwitches,
      handle: (context, given) => context.reply({ ...ALL_AUTO, ...Object.assign(context.state, given) }),
    },
  },
});

const known = new WeakMap<NodeServices, Switches>();
const readSwitches = async (node: NodeServices) => ({ ...ALL_AUTO, ...(await node.read(switchboard.state, ONLY_KEY)) });

/** Call it before work of this kind. It throws a 503 if the node is shedding that. */
export function shed(node: NodeServices, work: Work): void {
  const mode = known.get(node)?.[work] ?? 'auto';
  if (mode === 'on' || (mode === 'auto' && !node.sheds(work))) return;
  node.measure(shedMetric, { work });
  throw mode === 'off'
    ? new Problem(503, 'switched_off', `An operator has switched off "${work}".`, { retryAfterSeconds: 30 })
    : new Problem(503, 'overloaded', `The server is behind, and is shedding "${work}".`, { retryAfterSeconds: 2 });
}

/** Polls, so that no request waits for the switches. Without the database, the last known ones hold. */
export async function followSwitches(node: NodeServices): Promise<() => Promise<void>> {
  let polling: Promise<void> | undefined;
  const poll = () => {
    polling ??= readSwitches(node)
      .then((switches) => void known.set(node, switches))
      .catch((error) => node.logger.debug({ err: error }, 'the switches could not be read'))
      .finally(() => (polling = undefined));
  };
  poll();
  await polling;
  const timer = setInterval(poll, POLL_EVERY_MS).unref();
  return async () => {
    clearInterval(timer);
    await polling;
  };
}

export const switchRoutes = [
  defineRoute({
    path: '/v1/admin/switches',
    summary: 'Read which kinds of work are switched off or on',
    allow: ['admin'],
    group: 'admin',
    response: Switches,
    handle: ({ node }) => readSwitches(node),
  }),
  defineWrite({
    method: 'PATCH',
    path: '/v1/admin/switches',
    summary: 'Switch views, deep pages or likes off or on, on every node',
    allow: ['admin'],
    group: 'admin',
    body: SomeSwitches,
    result: Switches,
    event: ({ body }) => switchboard.to(ONLY_KEY, 'set', body),
  }),
];
