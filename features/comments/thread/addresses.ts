// Threads and the actors that judge their comments send to each other, so each knows the other by name alone.
import { Type } from '../../../index.ts';
import { PASSING_HOLDS } from './stored.ts';

export const threadAddress = {
  name: 'thread',
  schemas: {
    verdict: Type.Object({
      id: Type.String(),
      hold: Type.Enum(PASSING_HOLDS),
      verdict: Type.Enum(['allow', 'review', 'block', 'unknown']),
      /** Which text was judged, if the verdict depends on it. */
      editCount: Type.Optional(Type.Integer()),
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
      editCount: Type.Integer(),
    }),
  },
};
