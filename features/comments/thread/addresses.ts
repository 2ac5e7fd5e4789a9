// Threads and the actors that judge their comments send to each other, so each knows the other by name alone.

import { Type } from '../../../index.ts';
import { Extras } from '../extras.ts';
import { PASSING_HOLDS, REVIEW_HOLDS } from './stored.ts';

export const threadAddress = {
  name: 'thread',
  schemas: {
    verdict: Type.Object({
      id: Type.String(),
      hold: Type.Enum(PASSING_HOLDS),
      verdict: Type.Enum(['allow', 'review', 'block', 'unknown']),
      /** Which text was judged, if the verdict depends on it. */
      editCount: Type.Optional(Type.Integer()),
      /** Holds that take the place of the one that ends. */
      holds: Type.Optional(Type.Array(Type.Enum(REVIEW_HOLDS))),
      /** Why it is blocked. */
      reason: Type.Optional(Type.String()),
    }),
  },
};

export const screeningAddress = {
  name: 'screening',
  schemas: {
    screen: Type.Object({
      id: Type.String(),
      target: Type.String(),
      parentId: Type.Union([Type.String(), Type.Null()]),
      authorId: Type.String(),
      text: Type.String(),
      ...Extras.properties,
      editCount: Type.Integer(),
    }),
    vet: Type.Object({ id: Type.String(), isGranted: Type.Boolean(), isStaff: Type.Optional(Type.Boolean()) }),
  },
};
