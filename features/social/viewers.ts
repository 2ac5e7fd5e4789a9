import { collection, defineActor, defineRoute, defineWrite, Type } from '../../index.ts';
import { andThen, Nothing } from '../common/index.ts';
import { shed } from '../limits/index.ts';
import { allowCaching, readableTarget, TargetParams } from '../targets/index.ts';
import { BLOCK_LENGTH, emptyHistogram, estimate, hashOf, placeOf } from './hyperloglog.ts';

/** Below this, one shared register would already be most of 2%, so viewers are counted one by one. */
const EXACT_UP_TO = 200;

/** The viewers' hashes while they are few, and then the sketch's histogram. */
type Viewers = { hashes: number[]; histogram?: undefined } | { hashes?: undefined; histogram: number[] };

const countOf = ({ hashes, histogram }: Viewers): number => (hashes ? hashes.length : estimate(histogram));

/** One for each target. It keeps no user ids, and a repeat visit writes nothing. */
export const viewers = defineActor({
  name: 'viewers',
  state: (): Viewers => ({ hashes: [] }),
  collections: { registers: collection<Uint8Array>() },
  messages: {
    view: {
      schema: Nothing,
      handle(context) {
        const { registers } = context.entries;
        const { hashes, histogram = emptyHistogram() } = context.state;
        const hashed = hashOf(context.caller.id);
        if (hashes?.includes(hashed)) return;
        if (hashes && hashes.push(hashed) <= EXACT_UP_TO) return;
        for (const { block, offset, rank } of (hashes ?? [hashed]).map(placeOf)) {
          const ranks = registers.get(String(block)) ?? new Uint8Array(BLOCK_LENGTH);
          const old = ranks[offset] as number;
          if (rank <= old) continue;
          ranks[offset] = rank;
          registers.set(String(block), ranks);
          (histogram[old] as number)--;
          (histogram[rank] as number)++;
        }
        context.state = { histogram };
      },
    },
  },
});

const path = '/v1/targets/:target/views';

export const viewerRoutes = [
  defineWrite({
    method: 'POST',
    path,
    summary: 'Record that the caller has viewed a target',
    allow: 'user',
    params: TargetParams,
    event(request) {
      shed(request.node, 'views');
      const { target } = request.params;
      return andThen(readableTarget(request, target), () => viewers.to(target, 'view', {}));
    },
  }),
  defineRoute({
    path,
    summary: 'Count the different users who have viewed a target, within 2%',
    allow: 'anyone',
    params: TargetParams,
    response: Type.Object({ viewerCount: Type.Integer() }),
    async handle(request) {
      const { target } = request.params;
      allowCaching(request, await readableTarget(request, target));
      const state = await request.node.read(viewers.state, target);
      return { viewerCount: state ? countOf(state) : 0 };
    },
  }),
];
