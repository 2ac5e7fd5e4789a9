// The server's side of `hubbub import`.
import { defineFeature } from '../../index.ts';
import { receipts } from '../common/index.ts';
import { importRoutes } from './routes.ts';

/** It needs the comments and social features beside it. */
export const imports = defineFeature({ name: 'imports', actors: [receipts], routes: importRoutes });
