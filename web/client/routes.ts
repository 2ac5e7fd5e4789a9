// Generated from /openapi.json by `npm run client:types`. A test fails while it is out of date.

/** Routes that answer by themselves. */
export interface Calls {
  /** Throughput, latency and backlog of all nodes together, each second of the last three minutes */
  'GET /v1/admin/activity': {
    response: {
      samples: {
        at: string;
        acceptedPerSecond: number;
        handledPerSecond: number;
        failedPerSecond: number;
        visibleMedianMs: number | null;
        visibleP99Ms: number | null;
        backlog: number | null;
      }[];
    };
  };
  /** List the actors of a type, by key */
  'GET /v1/admin/actors/:type': {
    params: { type: string };
    query?: { limit?: number; cursor?: string };
    response: { items: { key: string }[]; nextCursor: string | null };
  };
  /** One actor's state, holds, timers, effects and parked messages */
  'GET /v1/admin/actors/:type/:key': {
    params: { type: string; key: string };
    response: {
      type: string;
      key: string;
      partition: number;
      version: number | null;
      state: unknown;
      holds: string[];
      isDeleting: boolean;
      timers: {
        count: number;
        first: {
          name: string;
          dueAt: string;
          delivery: {
            id: string;
            kind: string;
            message: string;
            payload: unknown;
            callerId: string | null;
            acceptedAt: string;
            traceId: string | null;
          } | null;
        }[];
      };
      effects: {
        count: number;
        first: {
          dueAt: string;
          failures: number;
          delivery: {
            id: string;
            kind: string;
            message: string;
            payload: unknown;
            callerId: string | null;
            acceptedAt: string;
            traceId: string | null;
          };
        }[];
      };
      parked: {
        count: number;
        first: {
          isUrgent: boolean;
          delivery: {
            id: string;
            kind: string;
            message: string;
            payload: unknown;
            callerId: string | null;
            acceptedAt: string;
            traceId: string | null;
          };
        }[];
      };
    };
  };
  /** List one actor's entries, by collection and key */
  'GET /v1/admin/actors/:type/:key/entries': {
    params: { type: string; key: string };
    query?: { limit?: number; cursor?: string; collection?: string };
    response: {
      items: { collection: string; key: string; version: number; value: unknown }[];
      nextCursor: string | null;
    };
  };
  /** List dead letters, oldest first */
  'GET /v1/admin/dead-letters': {
    query?: {
      limit?: number;
      cursor?: string;
      code?:
        | 'handler_threw'
        | 'handler_hung'
        | 'worker_died'
        | 'undecodable'
        | 'wrong_partition'
        | 'unknown_message'
        | 'invalid_payload'
        | 'too_many_parked'
        | 'effect_failed'
        | 'rejected'
        | 'records_lost'
        | 'sink_failed';
      actor?: string;
      key?: string;
      message?: string;
      upTo?: string;
    };
    response: {
      items: {
        id: string;
        partition: number;
        failedAt: string;
        code: string;
        error: string;
        traceId: string | null;
        actor: string | null;
        key: string | null;
        message: string | null;
        isHandled: boolean;
      }[];
      nextCursor: string | null;
    };
  };
  /** Count dead letters, so that a redrive or a discard can be limited to those */
  'GET /v1/admin/dead-letters/count': {
    query?: {
      code?:
        | 'handler_threw'
        | 'handler_hung'
        | 'worker_died'
        | 'undecodable'
        | 'wrong_partition'
        | 'unknown_message'
        | 'invalid_payload'
        | 'too_many_parked'
        | 'effect_failed'
        | 'rejected'
        | 'records_lost'
        | 'sink_failed';
      actor?: string;
      key?: string;
      message?: string;
      upTo?: string;
    };
    response: { count: number; handledCount: number; upTo: string };
  };
  /** Delete some dead letters for good */
  'POST /v1/admin/dead-letters/discard': {
    body?: {
      code?:
        | 'handler_threw'
        | 'handler_hung'
        | 'worker_died'
        | 'undecodable'
        | 'wrong_partition'
        | 'unknown_message'
        | 'invalid_payload'
        | 'too_many_parked'
        | 'effect_failed'
        | 'rejected'
        | 'records_lost'
        | 'sink_failed';
      actor?: string;
      key?: string;
      message?: string;
      upTo?: string;
      ids?: string[];
      all?: true;
      expectedCount?: number;
      cursor?: string;
    };
    response: { count: number; keptCount: number; nextCursor: string | null };
  };
  /** Deliver some dead letters again, in their order */
  'POST /v1/admin/dead-letters/redrive': {
    body?: {
      code?:
        | 'handler_threw'
        | 'handler_hung'
        | 'worker_died'
        | 'undecodable'
        | 'wrong_partition'
        | 'unknown_message'
        | 'invalid_payload'
        | 'too_many_parked'
        | 'effect_failed'
        | 'rejected'
        | 'records_lost'
        | 'sink_failed';
      actor?: string;
      key?: string;
      message?: string;
      upTo?: string;
      ids?: string[];
      all?: true;
      expectedCount?: number;
      cursor?: string;
    };
    response: { count: number; keptCount: number; nextCursor: string | null };
  };
  /** One dead letter, with its stack and its message or raw bytes */
  'GET /v1/admin/dead-letters/:id': {
    params: { id: string };
    response: {
      id: string;
      partition: number;
      failedAt: string;
      code: string;
      error: string;
      traceId: string | null;
      actor: string | null;
      key: string | null;
      message: string | null;
      isHandled: boolean;
      stack: string | null;
      delivery: {
        id: string;
        kind: string;
        message: string;
        payload: unknown;
        callerId: string | null;
        acceptedAt: string;
        traceId: string | null;
      } | null;
      raw: string | null;
    };
  };
  /** See how far an erasure has come */
  'GET /v1/admin/erasures/:id': {
    params: { id: string };
    response: {
      id: string;
      step: 'queued' | 'log' | 'actors' | 'projections' | 'caches' | 'finished';
      problem: string | null;
      requestedAt: string;
      finishedAt: string | null;
    };
  };
  /** Follow anyone's event to its outcome, its dead letter and its trace */
  'GET /v1/admin/events/:eventId': {
    params: { eventId: string };
    response: {
      id: string;
      partition: number | null;
      status: 'unknown' | 'parked' | 'applied' | 'rejected' | 'failed';
      result?: unknown;
      error?: { code: string; message: string };
      traceId: string | null;
      deadLetter: {
        id: string;
        partition: number;
        failedAt: string;
        code: string;
        error: string;
        traceId: string | null;
        actor: string | null;
        key: string | null;
        message: string | null;
        isHandled: boolean;
      } | null;
    };
  };
  /** Download an export of everything, as gzipped JSON Lines */
  'GET /v1/admin/export': { response: unknown };
  /** Import a batch of likes of imported comments, and wait until it is applied */
  'POST /v1/admin/imports/comment-likes': {
    body: {
      source: string;
      run: string;
      isSent?: boolean;
      isCheck?: boolean;
      records: { userId: string; createdAt: number; of: string }[];
    };
    response: {
      results: ('imported' | 'orphan' | 'present' | 'id_taken' | 'pending' | 'no_parent' | 'no_comment' | 'blocked')[];
    };
  };
  /** Import a batch of comments, parents first, and wait until it is applied */
  'POST /v1/admin/imports/comments': {
    body: {
      source: string;
      run: string;
      isSent?: boolean;
      isCheck?: boolean;
      records: {
        id: string;
        parentId?: string;
        target: string;
        author: { id: string; isUser: boolean; name?: string; picture?: string };
        text: string;
        attachments?: { url: string; width: number; height: number; alt?: string }[];
        data?: Record<string, unknown> | null;
        status: 'visible' | 'held' | 'hidden' | 'deleted';
        createdAt: number;
        editedAt?: number;
        turn: number;
      }[];
    };
    response: {
      results: ('imported' | 'orphan' | 'present' | 'id_taken' | 'pending' | 'no_parent' | 'no_comment' | 'blocked')[];
    };
  };
  /** Import a batch of follows, and wait until it is applied */
  'POST /v1/admin/imports/follows': {
    body: {
      source: string;
      run: string;
      isSent?: boolean;
      isCheck?: boolean;
      records: { userId: string; createdAt: number; of: string }[];
    };
    response: {
      results: ('imported' | 'orphan' | 'present' | 'id_taken' | 'pending' | 'no_parent' | 'no_comment' | 'blocked')[];
    };
  };
  /** Import a batch of likes of targets, and wait until it is applied */
  'POST /v1/admin/imports/target-likes': {
    body: {
      source: string;
      run: string;
      isSent?: boolean;
      isCheck?: boolean;
      records: { userId: string; createdAt: number; of: string }[];
    };
    response: {
      results: ('imported' | 'orphan' | 'present' | 'id_taken' | 'pending' | 'no_parent' | 'no_comment' | 'blocked')[];
    };
  };
  /** A projection's lag, its progress in a rebuild, and what its last verification found */
  'GET /v1/admin/projections/:name': {
    params: { name: string };
    response: {
      name: string;
      version: number;
      liveVersion: number;
      liveCopy: number;
      isAbandoned: boolean;
      lagChanges: number;
      lagSeconds: number;
      error: string | null;
      fill: { copy: number; purpose: 'rebuild' | 'verify'; scannedEntries: number; estimatedEntries: number } | null;
      verification: {
        copy: number;
        at: string | null;
        drift: {
          table: string;
          missingCount: number;
          unexpectedCount: number;
          missing: unknown[];
          unexpected: unknown[];
        }[];
      } | null;
      rebuiltAt: string | null;
    };
  };
  /** Start to rebuild a projection, or join the rebuild that is under way */
  'POST /v1/admin/projections/:name/rebuild': { params: { name: string }; response: { copy: number } };
  /** Start to compare a projection with its rebuild */
  'POST /v1/admin/projections/:name/verify': { params: { name: string }; response: { copy: number } };
  /** Nodes, the lag of partitions and projections, and what waits */
  'GET /v1/admin/status': {
    response: {
      nodes: {
        name: string;
        release: string;
        roles: string[];
        workers: { name: string; partitions: number[]; queuedCount: number }[];
      }[];
      partitions: {
        partition: number;
        owner: string | null;
        nextOffset: number;
        backlog: number | null;
        mail: number;
        lagSeconds: number | null;
      }[];
      projections: {
        name: string;
        version: number;
        liveVersion: number;
        liveCopy: number;
        isAbandoned: boolean;
        lagChanges: number;
        lagSeconds: number;
        error: string | null;
        fill: { copy: number; purpose: 'rebuild' | 'verify'; scannedEntries: number; estimatedEntries: number } | null;
        verification: {
          copy: number;
          at: string | null;
          drift: {
            table: string;
            missingCount: number;
            unexpectedCount: number;
            missing: unknown[];
            unexpected: unknown[];
          }[];
        } | null;
        rebuiltAt: string | null;
      }[];
      streams: {
        kind: 'consumer' | 'sink';
        name: string;
        topic: string;
        lagRecords: number | null;
        lagSeconds: number | null;
        error: string | null;
      }[];
      counts: { timers: number; effects: number; parked: number; deadLetters: number };
    };
  };
  /** Read which kinds of work are switched off or on */
  'GET /v1/admin/switches': {
    response: { views: 'auto' | 'off' | 'on'; deepPages: 'auto' | 'off' | 'on'; likes: 'auto' | 'off' | 'on' };
  };
  /** Keep a target's hot page and counts in every node's memory for a while */
  'POST /v1/admin/targets/:target/warm': {
    params: { target: string };
    body?: { seconds?: number };
    response: { seconds: number };
  };
  /** List what is kept about a user. An empty page may still have a nextCursor. */
  'GET /v1/admin/users/:id/data': {
    params: { id: string };
    query?: { cursor?: string };
    response: {
      items: { actor: string; actorKey: string; collection?: string; key?: string; value: unknown }[];
      nextCursor: string | null;
    };
  };
  /** Start to erase a user, for good */
  'POST /v1/admin/users/:id/erase': {
    params: { id: string };
    response: {
      id: string;
      step: 'queued' | 'log' | 'actors' | 'projections' | 'caches' | 'finished';
      problem: string | null;
      requestedAt: string;
      finishedAt: string | null;
    };
  };
  /** Send up to 1000 writes, which are stored in order and answered one by one */
  'POST /v1/batch': {
    body: {
      writes: {
        method: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
        path: string;
        body?: unknown;
        idempotencyKey?: string;
        actFor?: string;
      }[];
    };
    response: { answers: { status: number; body: unknown; retryAfterSeconds?: number }[] };
  };
  /** Get the limits that a client should apply before it sends a comment */
  'GET /v1/comment-settings': {
    response: {
      maxCharacters: number;
      editWindowSeconds: number;
      attachments?: { maxCount: number; origins: string[] };
    };
  };
  /** Search the visible comments of a target, or of all public ones. A short page may still have a nextCursor. */
  'GET /v1/comments/search': {
    query: { q: string; target?: string; limit?: number; cursor?: string };
    response: {
      items: {
        id: string;
        target: string;
        rootId: string;
        parentId: string | null;
        author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        replyTo: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        text: string | null;
        attachments?: { url: string; width: number; height: number; alt: string }[];
        data?: Record<string, unknown>;
        status: 'visible' | 'held' | 'hidden' | 'deleted';
        likeCount: number;
        replyCount: number;
        createdAt: string;
        editedAt: string | null;
        isPinned: boolean;
        isByOwner: boolean;
      }[];
      nextCursor: string | null;
    };
  };
  /** Get a comment */
  'GET /v1/comments/:id': {
    params: { id: string };
    response: {
      id: string;
      target: string;
      rootId: string;
      parentId: string | null;
      author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
      replyTo: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
      text: string | null;
      attachments?: { url: string; width: number; height: number; alt: string }[];
      data?: Record<string, unknown>;
      status: 'visible' | 'held' | 'hidden' | 'deleted';
      likeCount: number;
      replyCount: number;
      createdAt: string;
      editedAt: string | null;
      isPinned: boolean;
      isByOwner: boolean;
    };
  };
  /** Get a comment with its root and its parent, for a link straight to it */
  'GET /v1/comments/:id/context': {
    params: { id: string };
    response: {
      comment: {
        id: string;
        target: string;
        rootId: string;
        parentId: string | null;
        author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        replyTo: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        text: string | null;
        attachments?: { url: string; width: number; height: number; alt: string }[];
        data?: Record<string, unknown>;
        status: 'visible' | 'held' | 'hidden' | 'deleted';
        likeCount: number;
        replyCount: number;
        createdAt: string;
        editedAt: string | null;
        isPinned: boolean;
        isByOwner: boolean;
      };
      root: {
        id: string;
        target: string;
        rootId: string;
        parentId: string | null;
        author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        replyTo: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        text: string | null;
        attachments?: { url: string; width: number; height: number; alt: string }[];
        data?: Record<string, unknown>;
        status: 'visible' | 'held' | 'hidden' | 'deleted';
        likeCount: number;
        replyCount: number;
        createdAt: string;
        editedAt: string | null;
        isPinned: boolean;
        isByOwner: boolean;
      } | null;
      parent: {
        id: string;
        target: string;
        rootId: string;
        parentId: string | null;
        author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        replyTo: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        text: string | null;
        attachments?: { url: string; width: number; height: number; alt: string }[];
        data?: Record<string, unknown>;
        status: 'visible' | 'held' | 'hidden' | 'deleted';
        likeCount: number;
        replyCount: number;
        createdAt: string;
        editedAt: string | null;
        isPinned: boolean;
        isByOwner: boolean;
      } | null;
      repliesCursor: string | null;
    };
  };
  /** List all replies under a root, oldest first */
  'GET /v1/comments/:id/replies': {
    params: { id: string };
    query?: { limit?: number; cursor?: string };
    response: {
      items: {
        id: string;
        target: string;
        rootId: string;
        parentId: string | null;
        author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        replyTo: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        text: string | null;
        attachments?: { url: string; width: number; height: number; alt: string }[];
        data?: Record<string, unknown>;
        status: 'visible' | 'held' | 'hidden' | 'deleted';
        likeCount: number;
        replyCount: number;
        createdAt: string;
        editedAt: string | null;
        isPinned: boolean;
        isByOwner: boolean;
        replies: {
          id: string;
          target: string;
          rootId: string;
          parentId: string | null;
          author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
          replyTo: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
          text: string | null;
          attachments?: { url: string; width: number; height: number; alt: string }[];
          data?: Record<string, unknown>;
          status: 'visible' | 'held' | 'hidden' | 'deleted';
          likeCount: number;
          replyCount: number;
          createdAt: string;
          editedAt: string | null;
          isPinned: boolean;
          isByOwner: boolean;
        }[];
      }[];
      nextCursor: string | null;
      cursor: string;
      revision: number;
    };
  };
  /** Who the caller is, and what the console can show them */
  'GET /v1/console': {
    response: {
      user: { id: string; name: string | null; roles: string[] };
      features: string[];
      actorTypes: string[];
      jaegerUrl: string | null;
    };
  };
  /** Get a token without roles for the caller's stand-in in the playground */
  'POST /v1/console/visitor': { response: { token: string } };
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
  /** Tell whether visitors may become guests */
  'GET /v1/guests': { response: { isEnabled: boolean } };
  /** Become a guest, or with a guest's token take another name */
  'POST /v1/guests': { body?: { name?: string }; response: { id: string; token: string } };
  /** List public targets, most liked first, for all time or the last day */
  'GET /v1/leaderboard': {
    query?: { period?: 'all' | 'day'; limit?: number; cursor?: string };
    response: { items: { id: string; likeCount: number }[]; nextCursor: string | null };
  };
  /** Tell whether you are banned, why, and until when */
  'GET /v1/me/ban': { response: { ban: { until: string | null; reason: string | null } | null } };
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
  /** List your own comments, newest first, with those that are held or hidden */
  'GET /v1/me/comments': {
    query?: { target?: string; status?: 'visible' | 'held' | 'hidden'; limit?: number; cursor?: string };
    response: {
      items: {
        id: string;
        target: string;
        rootId: string;
        parentId: string | null;
        author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        replyTo: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        text: string | null;
        attachments?: { url: string; width: number; height: number; alt: string }[];
        data?: Record<string, unknown>;
        status: 'visible' | 'held' | 'hidden' | 'deleted';
        likeCount: number;
        replyCount: number;
        createdAt: string;
        editedAt: string | null;
        isPinned: boolean;
        isByOwner: boolean;
      }[];
      nextCursor: string | null;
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
  /** List what moderators, owners and the backend have done, newest first */
  'GET /v1/moderation/audit': {
    query?: { by?: string; target?: string; commentId?: string; userId?: string; limit?: number; cursor?: string };
    response: {
      items: {
        id: string;
        at: string;
        by: string;
        action: string;
        target: string | null;
        commentId: string | null;
        userId: string | null;
        reason: string | null;
        details: unknown;
        byName: string | null;
        user: { id: string; name: string | null; isGuest: boolean } | null;
        comment: { text: string | null; status: 'visible' | 'held' | 'hidden' | 'deleted' } | null;
      }[];
      nextCursor: string | null;
    };
  };
  /** List the bans in force */
  'GET /v1/moderation/bans': {
    query?: { limit?: number; cursor?: string };
    response: {
      items: {
        userId: string;
        user: { id: string; name: string | null; isGuest: boolean };
        at: string;
        until: string | null;
        by: string;
        reason: string | null;
      }[];
      nextCursor: string | null;
    };
  };
  /** Search all comments, newest first */
  'GET /v1/moderation/comments': {
    query?: {
      q?: string;
      authorId?: string;
      target?: string;
      from?: string;
      to?: string;
      status?: 'visible' | 'held' | 'hidden' | 'deleted';
      limit?: number;
      cursor?: string;
    };
    response: {
      items: {
        id: string;
        target: string;
        rootId: string;
        parentId: string | null;
        author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        replyTo: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        text: string | null;
        attachments?: { url: string; width: number; height: number; alt: string }[];
        data?: Record<string, unknown>;
        status: 'visible' | 'held' | 'hidden' | 'deleted';
        likeCount: number;
        replyCount: number;
        createdAt: string;
        editedAt: string | null;
        isPinned: boolean;
        isByOwner: boolean;
        holds: ('words' | 'approval' | 'picture' | 'flagged' | 'unchecked' | 'checking' | 'rate' | 'target')[];
        reportCount: number;
        editCount: number;
        isByGuest: boolean;
        parent: {
          id: string;
          author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
          text: string | null;
          status: 'visible' | 'held' | 'hidden' | 'deleted';
        } | null;
      }[];
      nextCursor: string | null;
    };
  };
  /** Get a comment of any status, under any target */
  'GET /v1/moderation/comments/:id': {
    params: { id: string };
    response: {
      id: string;
      target: string;
      rootId: string;
      parentId: string | null;
      author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
      replyTo: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
      text: string | null;
      attachments?: { url: string; width: number; height: number; alt: string }[];
      data?: Record<string, unknown>;
      status: 'visible' | 'held' | 'hidden' | 'deleted';
      likeCount: number;
      replyCount: number;
      createdAt: string;
      editedAt: string | null;
      isPinned: boolean;
      isByOwner: boolean;
      holds: ('words' | 'approval' | 'picture' | 'flagged' | 'unchecked' | 'checking' | 'rate' | 'target')[];
      reportCount: number;
      editCount: number;
      isByGuest: boolean;
      parent: {
        id: string;
        author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        text: string | null;
        status: 'visible' | 'held' | 'hidden' | 'deleted';
      } | null;
    };
  };
  /** List a comment's reports, oldest first */
  'GET /v1/moderation/comments/:id/reports': {
    params: { id: string };
    query?: { limit?: number; cursor?: string };
    response: { items: { userId: string; reason: string; at: string }[]; nextCursor: string | null };
  };
  /** Find up to 20 people: the one with this id, and then those whose name starts with it */
  'GET /v1/moderation/people': {
    query: { q: string };
    response: {
      items: {
        id: string;
        name: string | null;
        isGuest: boolean;
        ban: { at: string; until: string | null; by: string; reason: string | null } | null;
      }[];
      nextCursor: string | null;
    };
  };
  /** List the comments that wait for a moderator, oldest first */
  'GET /v1/moderation/queue': {
    query?: { target?: string; limit?: number; cursor?: string };
    response: {
      items: {
        id: string;
        target: string;
        rootId: string;
        parentId: string | null;
        author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        replyTo: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        text: string | null;
        attachments?: { url: string; width: number; height: number; alt: string }[];
        data?: Record<string, unknown>;
        status: 'visible' | 'held' | 'hidden' | 'deleted';
        likeCount: number;
        replyCount: number;
        createdAt: string;
        editedAt: string | null;
        isPinned: boolean;
        isByOwner: boolean;
        holds: ('words' | 'approval' | 'picture' | 'flagged' | 'unchecked' | 'checking' | 'rate' | 'target')[];
        reportCount: number;
        editCount: number;
        isByGuest: boolean;
        parent: {
          id: string;
          author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
          text: string | null;
          status: 'visible' | 'held' | 'hidden' | 'deleted';
        } | null;
      }[];
      nextCursor: string | null;
    };
  };
  /** See how far a bulk removal has come */
  'GET /v1/moderation/removals/:id': {
    params: { id: string };
    response: { status: 'running' | 'done' | 'failed'; matchCount: number };
  };
  /** Count comments by the day (UTC) on which they were posted, latest first */
  'GET /v1/moderation/stats/days': {
    query?: { target?: string; from?: string; to?: string; limit?: number; cursor?: string };
    response: {
      items: { day: string; total: number; visible: number; held: number; hidden: number; deleted: number }[];
      nextCursor: string | null;
    };
  };
  /** Count comments by target, busiest first */
  'GET /v1/moderation/stats/targets': {
    query?: { from?: string; to?: string; limit?: number; cursor?: string };
    response: {
      items: { target: string; total: number; visible: number; held: number; hidden: number; deleted: number }[];
      nextCursor: string | null;
    };
  };
  /** Get the word lists in force */
  'GET /v1/moderation/words': { response: { block?: string[]; review?: string[]; allow?: string[] } };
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
        unreadFrom: { user: number | null; agent: number | null };
        context: Record<string, unknown>;
        createdAt: string;
        closedAt: string | null;
      }[];
      nextCursor: string | null;
    };
  };
  /** Read your open session, or else the one that closed last */
  'GET /v1/sessions/current': {
    response: {
      session: {
        id: string;
        status: 'bot' | 'waiting' | 'agent' | 'closed';
        user: { id: string; name: string | null };
        agent: { id: string; name: string | null } | null;
        handoff: { reason: 'requested' | 'misunderstood' | 'failure' | 'sentiment' | 'takeover'; at: string } | null;
        unreadFrom: { user: number | null; agent: number | null };
        context: Record<string, unknown>;
        createdAt: string;
        closedAt: string | null;
        isAnswering: boolean;
      } | null;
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
      unreadFrom: { user: number | null; agent: number | null };
      context: Record<string, unknown>;
      createdAt: string;
      closedAt: string | null;
      isAnswering: boolean;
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
          | 'confirming'
          | 'not_found'
          | 'unsure'
          | 'dropped'
          | 'uncertain'
          | 'failed'
          | 'handed_over'
          | 'taken_over'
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
  /** List the messages that the bot did not understand, most frequent first */
  'GET /v1/support/misunderstood': {
    query?: { limit?: number; cursor?: string; days?: number };
    response: { items: { text: string; count: number; lastAt: string }[]; nextCursor: string | null };
  };
  /** Download the messages that the bot did not understand, as CSV for `hubbub intents eval` */
  'GET /v1/support/misunderstood.csv': { query?: { days?: number }; response: unknown };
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
        unreadFrom: { user: number | null; agent: number | null };
        context: Record<string, unknown>;
        createdAt: string;
        closedAt: string | null;
      }[];
      nextCursor: string | null;
    };
  };
  /** Get the counts of several targets, leaving out those that you may not see */
  'GET /v1/targets': {
    query: { id: string[] };
    response: {
      items: { id: string; commentCount: number; likeCount: number; isClosed: boolean; cursor: string }[];
      nextCursor: null;
    };
  };
  /** Get a target's counts */
  'GET /v1/targets/:target': {
    params: { target: string };
    response: { id: string; commentCount: number; likeCount: number; isClosed: boolean; cursor: string };
  };
  /** List a target's root comments */
  'GET /v1/targets/:target/comments': {
    params: { target: string };
    query?: { sort?: 'hot' | 'new' | 'old'; limit?: number; cursor?: string };
    response: {
      items: {
        id: string;
        target: string;
        rootId: string;
        parentId: string | null;
        author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        replyTo: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
        text: string | null;
        attachments?: { url: string; width: number; height: number; alt: string }[];
        data?: Record<string, unknown>;
        status: 'visible' | 'held' | 'hidden' | 'deleted';
        likeCount: number;
        replyCount: number;
        createdAt: string;
        editedAt: string | null;
        isPinned: boolean;
        isByOwner: boolean;
        replies: {
          id: string;
          target: string;
          rootId: string;
          parentId: string | null;
          author: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
          replyTo: { id: string; name: string | null; picture: string | null; badges: string[] } | null;
          text: string | null;
          attachments?: { url: string; width: number; height: number; alt: string }[];
          data?: Record<string, unknown>;
          status: 'visible' | 'held' | 'hidden' | 'deleted';
          likeCount: number;
          replyCount: number;
          createdAt: string;
          editedAt: string | null;
          isPinned: boolean;
          isByOwner: boolean;
        }[];
      }[];
      nextCursor: string | null;
      cursor: string;
      revision: number;
    };
  };
  /** Read whether a target is one of the caller's favourites */
  'GET /v1/targets/:target/favourite': { params: { target: string }; response: { favourite: boolean } };
  /** Tell whether you have liked a target, and which of these comments */
  'GET /v1/targets/:target/liked': {
    params: { target: string };
    query?: { commentId?: string[] };
    response: { target: boolean; commentIds: string[] };
  };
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
  /** Edit your comment */
  'PATCH /v1/comments/:id': {
    params: { id: string };
    body: {
      text: string;
      attachments?: { url: string; width: number; height: number; alt?: string }[];
      data?: Record<string, unknown> | null;
    };
  };
  /** Delete your comment, or remove someone else's from your target */
  'DELETE /v1/comments/:id': { params: { id: string } };
  /** Like a comment */
  'PUT /v1/comments/:id/like': { params: { id: string } };
  /** Take back a like */
  'DELETE /v1/comments/:id/like': { params: { id: string } };
  /** Pin a comment to the top of your target, in place of any other */
  'PUT /v1/comments/:id/pin': { params: { id: string } };
  /** Unpin a comment */
  'DELETE /v1/comments/:id/pin': { params: { id: string } };
  /** Report a comment to the moderators */
  'POST /v1/comments/:id/reports': { params: { id: string }; body?: { reason?: string } };
  /** Check in for today */
  'POST /v1/me/check-ins': object;
  /** Mark a notice and all older ones as read; without `upTo`, all of them */
  'POST /v1/me/notifications/read': { body?: { upTo?: string } };
  /** Ban a user, until a time or for good */
  'PUT /v1/moderation/bans/:userId': { params: { userId: string }; body?: { until?: string; reason?: string } };
  /** Lift a ban */
  'DELETE /v1/moderation/bans/:userId': { params: { userId: string } };
  /** Show a held or hidden comment, and dismiss its reports */
  'POST /v1/moderation/comments/:id/approve': {
    params: { id: string };
    body?: { reason?: string; editCount?: number };
  };
  /** Hide a comment */
  'POST /v1/moderation/comments/:id/reject': { params: { id: string }; body?: { reason?: string; editCount?: number } };
  /** Hide every comment by a user, or that a search finds */
  'POST /v1/moderation/removals': {
    body?: { q?: string; authorId?: string; target?: string; from?: string; to?: string; reason?: string };
  };
  /** Add words to the lists, or remove them */
  'PATCH /v1/moderation/words': {
    body?: {
      add?: { block?: string[]; review?: string[]; allow?: string[] };
      remove?: { block?: string[]; review?: string[]; allow?: string[] };
    };
  };
  /** Open a support session */
  'POST /v1/sessions': { body?: { context?: Record<string, unknown>; reuse?: boolean } };
  /** Take a session from the queue or from the bot. One agent wins */
  'POST /v1/sessions/:session/claim': { params: { session: string }; body?: { force?: boolean } };
  /** Close a session */
  'POST /v1/sessions/:session/close': { params: { session: string } };
  /** Ask for a person */
  'POST /v1/sessions/:session/handoff': { params: { session: string } };
  /** Write in a session, as its owner or as an agent. An agent's message claims the session */
  'POST /v1/sessions/:session/messages': { params: { session: string }; body: { text: string } };
  /** Mark a session's messages as read, as its owner or as its agent */
  'POST /v1/sessions/:session/read': { params: { session: string }; body: { sequence: number } };
  /** Give a session back to the bot */
  'POST /v1/sessions/:session/release': { params: { session: string } };
  /** Set a target's owner, state or rules. What is left out stays. */
  'PUT /v1/targets/:target': {
    params: { target: string };
    body?: {
      ownerId?: string | null;
      state?: 'open' | 'closed' | 'restricted' | 'deleted';
      approveAll?: boolean;
      commentRate?: { perSecond?: number; perMinute?: number; perDay?: number } | null;
    };
  };
  /** Close your target to new comments */
  'PUT /v1/targets/:target/closed': { params: { target: string } };
  /** Open your target to new comments again */
  'DELETE /v1/targets/:target/closed': { params: { target: string } };
  /** Post a comment or a reply */
  'POST /v1/targets/:target/comments': {
    params: { target: string };
    body?: {
      text?: string;
      attachments?: { url: string; width: number; height: number; alt?: string }[];
      data?: Record<string, unknown> | null;
      parentId?: string | null;
      createdAt?: string;
    };
  };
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
