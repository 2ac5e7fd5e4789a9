// Users who comment, reply, like and follow, and take likes and follows back, so that order matters.
import { tokenFor, upTo } from '../../lab/client.ts';
import { compareLines, type Violation } from '../checker.ts';
import type { Trial } from '../trial.ts';
import { anyOf, repeat, type Workload } from './workload.ts';

const USER_COUNT = 20;
const TARGETS = upTo(4).map((at) => `target-${at}`);
const IDOLS = upTo(4).map((at) => `idol-${at}`);
const RECENT_COUNT = 20;
const TOKEN_SECONDS = 86_400;

interface Root {
  id: string;
  target: string;
  replyCount: number;
  likers: Set<string>;
}

export const lastingTokenFor = (user: string) => tokenFor(user, { exp: Math.floor(Date.now() / 1000) + TOKEN_SECONDS });

export class Community implements Workload {
  readonly #trial: Trial;
  readonly #perSecond: number;
  readonly #roots: Root[] = [];
  /** The latest roots that are known to be visible, which nobody's like or reply can be refused for. */
  #recent: Root[] = [];
  readonly #followers = new Map(IDOLS.map((idol) => [idol, new Set<string>()]));

  constructor(trial: Trial, perSecond: number) {
    this.#trial = trial;
    this.#perSecond = perSecond;
  }

  run(): Promise<void> {
    const everyMs = (1000 * USER_COUNT) / this.#perSecond;
    return this.#trial.together(
      upTo(USER_COUNT).map((at) => {
        const token = lastingTokenFor(`user-${at}`);
        return repeat(this.#trial, everyMs, (number) => this.#act(`user-${at}`, token, number));
      }),
    );
  }

  async check(): Promise<Violation[]> {
    const { balancer } = this.#trial;
    const describe = (id: string, likes: number, replies: number) => `${id} with ${likes} likes, ${replies} replies`;
    const comments = TARGETS.map(async (target) => {
      type Listed = { id: string; likeCount: number; replyCount: number };
      const listed = await balancer.walk<Listed>(`/v1/targets/${target}/comments`, { sort: 'old' });
      const posted = this.#roots.filter((root) => root.target === target);
      return compareLines(
        'wrong state',
        `comments on ${target}`,
        posted.map(({ id, likers, replyCount }) => describe(id, likers.size, replyCount)),
        listed.map(({ id, likeCount, replyCount }) => describe(id, likeCount, replyCount)),
      );
    });
    const follows = [...this.#followers].map(async ([idol, followers]) => {
      const listed = (await balancer.walk<{ id: string }>(`/v1/users/${idol}/followers`)).map(({ id }) => id);
      return compareLines('wrong state', `followers of ${idol}`, [...followers], listed);
    });
    return (await Promise.all([...comments, ...follows])).flat();
  }

  async #act(user: string, token: string, number: number): Promise<void> {
    const trial = this.#trial;
    const toggle = async (what: string, path: string, members: Set<string>) => {
      const method = members.delete(user) ? 'DELETE' : 'PUT';
      if (method === 'PUT') members.add(user);
      await trial.balancer.write({ method, path, token });
      trial.count(what);
    };
    const text = `Comment ${number} by ${user}`;
    const chance = Math.random();
    const root = anyOf(this.#recent);
    if (!root || chance < 0.05) {
      const target = anyOf(TARGETS);
      const { id, result } = await trial.balancer.ask({
        path: `/v1/targets/${target}/comments`,
        token,
        body: { text },
      });
      const posted = { id, target, replyCount: 0, likers: new Set<string>() };
      this.#roots.push(posted);
      if (result?.status === 'visible') this.#recent = [posted, ...this.#recent].slice(0, RECENT_COUNT);
      trial.count('comments');
    } else if (chance < 0.2) {
      await trial.balancer.write({
        path: `/v1/targets/${root.target}/comments`,
        token,
        body: { text, parentId: root.id },
      });
      root.replyCount++;
      trial.count('comments');
    } else if (chance < 0.85) {
      await toggle('likes and unlikes', `/v1/comments/${root.id}/like`, root.likers);
    } else {
      const [idol, followers] = anyOf([...this.#followers]);
      await toggle('follows and unfollows', `/v1/users/${idol}/follow`, followers);
    }
  }
}
