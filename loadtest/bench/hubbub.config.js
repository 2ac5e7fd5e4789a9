// Hubbub as it ships, with the rate limits off and one more route, so that every mode's rows can be counted alike.
import { defineConfig, defineFeature, defineRoute, Type } from 'hubbub';
import { standardFeatures } from 'hubbub/features';
import { SUMS } from '../peers/sums.js';

const totals = defineRoute({
  path: '/totals/:name',
  summary: 'Add up one column of the rows that lists are read from',
  allow: 'anyone',
  params: Type.Object({ name: Type.Enum(Object.keys(SUMS)) }),
  response: Type.Object({ total: Type.Number() }),
  handle: async ({ node, params }) => ({ total: Number((await node.db.query(SUMS[params.name]))[0].total) }),
});

export default defineConfig({
  limits: false,
  features: [...standardFeatures, defineFeature({ name: 'totals', routes: [totals] })],
});
