// Generated from /openapi.json by `npm run client:types`. A test fails while it is out of date.

/** Routes that answer by themselves. */
export interface Calls {
  /** Read which kinds of work are switched off or on */
  'GET /v1/admin/switches': {
    response: { views: 'auto' | 'off' | 'on'; deepPages: 'auto' | 'off' | 'on'; likes: 'auto' | 'off' | 'on' };
  };
  /** Read the outcome of one of the caller's writes */
  'GET /v1/events/:eventId': {
    params: { eventId: string };
    response: {
      eventId: string;
      status: 'pending' | 'applied' | 'rejected' | 'failed';
      result?: unknown;
      error?: { code: string; message: string };
    };
  };
  /** List public targets, most liked first, for all time or the last day */
  'GET /v1/leaderboard': {
    query?: { period?: 'all' | 'day'; limit?: number; cursor?: string };
    response: { items: { id: string; likeCount: number }[]; nextCursor: string | null };
  };
  /** List whom the caller has blocked, latest first */
  'GET /v1/me/blocks': {
    query?: { limit?: number; cursor?: string };
    response: {
      items: { id: string; name: string | null; picture: string | null; badges: string[]; since: string }[];
      nextCursor: string | null;
    };
  };
  /** Read the caller's streak and one month's calendar */
  'GET /v1/me/check-ins': {
    query?: { month?: string };
    response: {
      today: string;
      checkedInToday: boolean;
      streak: number;
      longestStreak: number;
      total: number;
      month: string;
      days: number[];
    };
  };
  /** List the caller's favourites that they may read, latest first. A short page may still have a nextCursor. */
  'GET /v1/me/favourites': {
    query?: { limit?: number; cursor?: string };
    response: { items: { id: string; since: string }[]; nextCursor: string | null };
  };
  /** List the caller's notices, newest first */
  'GET /v1/me/notifications': {
    query?: { limit?: number; cursor?: string };
    response: {
      items: {
        id: string;
        kind: 'comment' | 'reply' | 'mention' | 'like' | 'follow';
        actors: { id: string; name: string | null; picture: string | null; badges: string[] }[];
        count: number;
        target: string | null;
        commentId: string | null;
        text: string | null;
        read: boolean;
        createdAt: string;
      }[];
      nextCursor: string | null;
    };
  };
  /** Count the caller's unread notices, up to 100 */
  'GET /v1/me/notifications/unread': { response: { count: number; hasMore: boolean } };
  /** List people whom the caller may know, by how many of those the caller follows follow them */
  'GET /v1/me/suggestions': {
    query?: { limit?: number; cursor?: string };
    response: {
      items: { id: string; name: string | null; picture: string | null; badges: string[]; mutualCount: number }[];
      nextCursor: string | null;
    };
  };
  /** List your own sessions, newest first */
  'GET /v1/sessions': {
    query?: { limit?: number; cursor?: string };
    response: {
      items: {
        id: string;
        status: 'bot' | 'waiting' | 'agent' | 'closed';
        user: { id: string; name: string | null };
        agent: { id: string; name: string | null } | null;
        handoff: { reason: 'requested' | 'misunderstood' | 'failure' | 'sentiment' | 'takeover'; at: string } | null;
        context: Record<string, unknown>;
        createdAt: string;
        closedAt: string | null;
      }[];
      nextCursor: string | null;
    };
  };
  /** Read a session */
  'GET /v1/sessions/:session': {
    params: { session: string };
    response: {
      id: string;
      status: 'bot' | 'waiting' | 'agent' | 'closed';
      user: { id: string; name: string | null };
      agent: { id: string; name: string | null } | null;
      handoff: { reason: 'requested' | 'misunderstood' | 'failure' | 'sentiment' | 'takeover'; at: string } | null;
      context: Record<string, unknown>;
      createdAt: string;
      closedAt: string | null;
    };
  };
  /** List a session's messages, oldest first */
  'GET /v1/sessions/:session/messages': {
    params: { session: string };
    query?: { limit?: number; cursor?: string; after?: number };
    response: {
      items: {
        id: string;
        sequence: number;
        from: 'user' | 'bot' | 'agent';
        author: { id: string; name: string | null } | null;
        text: string;
        status:
          | 'received'
          | 'answered'
          | 'asking'
          | 'not_found'
          | 'unsure'
          | 'dropped'
          | 'failed'
          | 'handed_over'
          | 'closed';
        replyTo: string | null;
        intent: string | null;
        attachments: { title: string; url: string }[];
        choices: string[];
        createdAt: string;
      }[];
      nextCursor: string | null;
    };
  };
  /** List the sessions that were handed to people, longest ago first */
  'GET /v1/support/queue': {
    query?: { limit?: number; cursor?: string; status?: 'waiting' | 'agent' | 'closed'; agent?: string };
    response: {
      items: {
        id: string;
        status: 'bot' | 'waiting' | 'agent' | 'closed';
        user: { id: string; name: string | null };
        agent: { id: string; name: string | null } | null;
        handoff: { reason: 'requested' | 'misunderstood' | 'failure' | 'sentiment' | 'takeover'; at: string } | null;
        context: Record<string, unknown>;
        createdAt: string;
        closedAt: string | null;
      }[];
      nextCursor: string | null;
    };
  };
  /** Read whether a target is one of the caller's favourites */
  'GET /v1/targets/:target/favourite': { params: { target: string }; response: { favourite: boolean } };
  /** List who likes a target, from the first or the latest */
  'GET /v1/targets/:target/likers': {
    params: { target: string };
    query?: { order?: 'first' | 'latest'; limit?: number; cursor?: string };
    response: {
      items: { id: string; name: string | null; picture: string | null; badges: string[]; likedAt: string }[];
      nextCursor: string | null;
    };
  };
  /** Count the different users who have viewed a target, within 2% */
  'GET /v1/targets/:target/views': { params: { target: string }; response: { viewerCount: number } };
  /** Read a user's profile and counts; zeros if unknown */
  'GET /v1/users/:id': {
    params: { id: string };
    response: {
      id: string;
      name: string | null;
      picture: string | null;
      badges: string[];
      followerCount: number;
      followingCount: number;
    };
  };
  /** List a user's followers, latest first */
  'GET /v1/users/:id/followers': {
    params: { id: string };
    query?: { limit?: number; cursor?: string };
    response: {
      items: { id: string; name: string | null; picture: string | null; badges: string[]; since: string }[];
      nextCursor: string | null;
    };
  };
  /** List whom a user follows, latest first */
  'GET /v1/users/:id/following': {
    params: { id: string };
    query?: { limit?: number; cursor?: string };
    response: {
      items: { id: string; name: string | null; picture: string | null; badges: string[]; since: string }[];
      nextCursor: string | null;
    };
  };
  /** List whom both the caller and a user follow, by id. A short page may still have a nextCursor. */
  'GET /v1/users/:id/following/common': {
    params: { id: string };
    query?: { limit?: number; cursor?: string };
    response: {
      items: { id: string; name: string | null; picture: string | null; badges: string[] }[];
      nextCursor: string | null;
    };
  };
  /** Read how the caller stands to a user */
  'GET /v1/users/:id/relationship': {
    params: { id: string };
    response: { following: boolean; followedBy: boolean; blocking: boolean };
  };
}

/** Routes that append an event. */
export interface Writes {
  /** Send a message to an actor. Each message that is open to callers has its own entry. */
  'POST /v1/actors/:type/:key/:message': { params: { type: string; key: string; message: string }; body?: unknown };
  /** Switch views, deep pages or likes off or on, on every node */
  'PATCH /v1/admin/switches': {
    body?: { views?: 'auto' | 'off' | 'on'; deepPages?: 'auto' | 'off' | 'on'; likes?: 'auto' | 'off' | 'on' };
  };
  /** Check in for today */
  'POST /v1/me/check-ins': object;
  /** Mark a notice and all older ones as read; without `upTo`, all of them */
  'POST /v1/me/notifications/read': { body?: { upTo?: string } };
  /** Open a support session */
  'POST /v1/sessions': { body?: { context?: Record<string, unknown> } };
  /** Take a session from the queue or from the bot. One agent wins */
  'POST /v1/sessions/:session/claim': { params: { session: string }; body?: { force?: boolean } };
  /** Close a session */
  'POST /v1/sessions/:session/close': { params: { session: string } };
  /** Ask for a person */
  'POST /v1/sessions/:session/handoff': { params: { session: string } };
  /** Write in a session, as its owner or as an agent. An agent's message claims the session */
  'POST /v1/sessions/:session/messages': { params: { session: string }; body: { text: string } };
  /** Give a session back to the bot */
  'POST /v1/sessions/:session/release': { params: { session: string } };
  /** Add a target to the caller's private favourites */
  'PUT /v1/targets/:target/favourite': { params: { target: string } };
  /** Remove a target from the caller's favourites */
  'DELETE /v1/targets/:target/favourite': { params: { target: string } };
  /** Like a target */
  'PUT /v1/targets/:target/like': { params: { target: string } };
  /** Take back a like of a target */
  'DELETE /v1/targets/:target/like': { params: { target: string } };
  /** Record that the caller has viewed a target */
  'POST /v1/targets/:target/views': { params: { target: string } };
  /** Set a user's name, picture or badges. What is left out stays, and null clears. */
  'PUT /v1/users/:id': {
    params: { id: string };
    body?: { name?: string | null; picture?: string | null; badges?: string[] };
  };
  /** Block a user, and end follows both ways */
  'PUT /v1/users/:id/block': { params: { id: string } };
  /** Unblock a user */
  'DELETE /v1/users/:id/block': { params: { id: string } };
  /** Follow a user */
  'PUT /v1/users/:id/follow': { params: { id: string } };
  /** Unfollow a user */
  'DELETE /v1/users/:id/follow': { params: { id: string } };
}
