import type { FastifyReply } from 'fastify';

/** What goes before a path that an answer names. It is empty unless Hubbub is mounted in another app. */
export const prefixOf = ({ request }: FastifyReply): string => (request.raw as { prefix?: string }).prefix ?? '';
