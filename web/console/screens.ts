// Every screen, and who sees it. The server checks each call for itself.
import type { FunctionComponent } from 'preact';
import { hasFeature, hasRole, isAgent, mayPlay } from './account.ts';
import { ApiDocs } from './develop/api-docs.tsx';
import { Playground } from './develop/playground.tsx';
import { Audit } from './moderation/audit.tsx';
import { Bans } from './moderation/bans.tsx';
import { Queue, Search } from './moderation/review.tsx';
import { Words } from './moderation/words.tsx';
import { Actors } from './operations/actors.tsx';
import { DeadLetters } from './operations/dead-letters.tsx';
import { Events } from './operations/events.tsx';
import { Overview } from './operations/overview.tsx';
import { Projections } from './operations/projections.tsx';
import type { Query } from './place.ts';
import { Chats } from './support/chats.tsx';
import { Misunderstood } from './support/misunderstood.tsx';

export interface Screen {
  name: string;
  title: string;
  View: FunctionComponent<{ query: Query }>;
}

export function visibleGroups(): { title: string; screens: Screen[] }[] {
  return [
    {
      title: 'Operations',
      isShown: hasRole('admin'),
      screens: [
        { name: 'overview', title: 'Overview', View: Overview },
        { name: 'actors', title: 'Actors', View: Actors },
        { name: 'events', title: 'Events', View: Events },
        { name: 'dead-letters', title: 'Dead letters', View: DeadLetters },
        { name: 'projections', title: 'Projections', View: Projections },
      ],
    },
    {
      title: 'Moderation',
      isShown: hasFeature('comments') && hasRole('moderator', 'admin', 'service'),
      screens: [
        { name: 'queue', title: 'Queue', View: Queue },
        { name: 'search', title: 'Search', View: Search },
        { name: 'bans', title: 'Bans', View: Bans },
        { name: 'words', title: 'Word lists', View: Words },
        { name: 'audit', title: 'Audit log', View: Audit },
      ],
    },
    {
      title: 'Support',
      isShown: hasFeature('support') && hasRole('agent', 'admin'),
      screens: [
        ...(isAgent() ? [{ name: 'chats', title: 'Chats', View: Chats }] : []),
        { name: 'misunderstood', title: 'Not understood', View: Misunderstood },
      ],
    },
    {
      title: 'Develop',
      isShown: true,
      screens: [
        ...(mayPlay() ? [{ name: 'playground', title: 'Playground', View: Playground }] : []),
        { name: 'api', title: 'API', View: ApiDocs },
      ],
    },
  ].filter(({ isShown }) => isShown);
}
