import type { Entries } from '../../index.ts';
import { UserText } from './index.ts';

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
