import type { Entries } from '../../index.ts';
import { type ActorContext, type Source, userEntries } from '../../index.ts';
import { UserText } from './schemas.ts';

export const Reason = UserText(500);

/** Who did what. The actor that makes a change keeps its record, so the two commit together. */
export interface AuditRecord {
  at: number;
  by: string;
  action: string;
  target?: string;
  commentId?: string;
  userId?: string;
  reason?: string;
  details?: object;
}

interface Auditing {
  now: number;
  newId(): string;
  entries: { audit: Entries<AuditRecord> };
}

export function audit(context: Auditing, record: Omit<AuditRecord, 'at'>): void {
  context.entries.audit.set(context.newId(), { at: context.now, ...record });
}

/** No user's id is empty. */
export const NOBODY = '';

type Audited = { collections: { audit: Source<AuditRecord> } };

/** That something was done stays on record, without the user and without the words. */
export const auditData = (actor: Audited) =>
  userEntries(actor as unknown as Parameters<typeof userEntries>[0], actor.collections.audit, {
    match: ({ value: { by, userId: about, details } }, userId) =>
      [by, about, (details as { ownerId?: string } | undefined)?.ownerId].includes(userId),
    show: ({ value }, userId) => (value.by === userId ? value : undefined),
    erase({ entries }: ActorContext, { key, value: { at, by, action, target, commentId, userId: about } }, userId) {
      const people = { by: by === userId ? NOBODY : by, userId: about === userId ? undefined : about };
      entries.audit?.set(key, { at, action, target, commentId, ...people });
    },
  });
