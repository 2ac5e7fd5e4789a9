/** An entry's stored value before and after one commit; null where there is none. */
export type StoredChange = [actorKey: string, entryKey: string, before: Uint8Array | null, after: Uint8Array | null];

/** The body of a row in hubbub.changes, by source. Each list is packed apart, so a reader decodes only its own. */
export type ChangesBody = Record<string, { changes: Uint8Array; traceparents: string[] }>;
