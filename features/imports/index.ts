// The server's side of `hubbub import`.
import { defineConfigurableFeature, defineFeature } from '../../index.ts';
import { CommentsSetting, extrasRules } from '../comments/index.ts';
import { receipts } from '../common/index.ts';
import { importRoutes } from './routes.ts';

/** It needs the comments and social features beside it. */
export const imports = defineConfigurableFeature({ comments: CommentsSetting }, ({ comments }) =>
  defineFeature({ name: 'imports', actors: [receipts], routes: importRoutes(extrasRules(comments)) }),
);
