import { type RouteRequest, type Sql, Type } from '../../index.ts';
import { type Awaitable, TargetId } from '../common/index.ts';

export const targetParams = Type.Object({ target: TargetId });

/** What this feature needs to know of targets. Their owners and states belong to the comments feature. */
export interface Targets {
  /** Throws a Problem unless this request may read the target. */
  enter(request: RouteRequest, target: string): Awaitable<{ ownerId?: string | null; isPublic: boolean }>;
  mayRead(request: RouteRequest, targets: string[]): Promise<boolean[]>;
  /** For a view's `load`. */
  arePublic(sql: Sql, targets: string[]): Promise<boolean[]>;
}

/** Lets a CDN keep a page for a second, unless it is for some readers only. */
export function allowCaching(request: RouteRequest, isPublic: boolean): void {
  if (isPublic) request.setHeader('cache-control', 'public, max-age=0, s-maxage=1');
}
