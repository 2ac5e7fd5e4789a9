import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Avatar } from '../shared/avatar.tsx';
import { Icon } from '../shared/icon.tsx';
import { useStore } from '../shared/store.ts';
import { type About, account, isAgent } from './account.ts';
import { Action } from './parts/action.tsx';
import { ask, Dialogs } from './parts/dialog.tsx';
import { counted } from './parts/format.tsx';
import { Empty } from './parts/layout.tsx';
import { OldNotice } from './parts/loading.tsx';
import { Toasts } from './parts/toast.tsx';
import { currentQuery, currentScreen, linkTo, place } from './place.ts';
import { visibleGroups } from './screens.ts';
import { Brand, SignIn } from './sign-in.tsx';
import { Desk, DeskContext } from './support/desk.ts';

function signOut(desk: Desk | undefined) {
  function run() {
    desk?.clear();
    account.signOut();
    return '';
  }
  const count = desk?.unfinished.length;
  if (!count) return run();
  const text = `You have unsent text in ${counted(count, 'chat')}. Signing out deletes it from this browser.`;
  return ask({ title: 'Sign out?', text, verb: 'Sign out', run });
}

/** The desk of an agent, and how many of their chats want a look. */
function useOwnDesk(userId: string) {
  const [desk] = useState(() => (isAgent() ? new Desk(userId) : undefined));
  const [newsCount, setNewsCount] = useState(0);
  useLayoutEffect(() => {
    desk?.listeners.add(() => setNewsCount(desk.newsCount));
    return desk?.start();
  }, [desk]);
  return { desk, newsCount };
}

function Shell({ user }: Pick<About, 'user'>) {
  useStore(place);
  const { desk, newsCount } = useOwnDesk(user.id);
  const news = newsCount > 0 && (
    <span class="badge news">
      {newsCount}
      <span class="unseen"> with news</span>
    </span>
  );
  const [isMenuOpen, setMenuOpen] = useState(false);
  const heading = useRef<HTMLHeadingElement>(null);
  const groups = visibleGroups();
  const screens = groups.flatMap((group) => group.screens);
  const screen = currentScreen() ? screens.find(({ name }) => name === currentScreen()) : screens[0];
  const title = screen?.title ?? 'No such screen';
  useEffect(() => {
    document.title = `${newsCount > 0 ? `(${newsCount}) ` : ''}${title} · Hubbub`;
  }, [title, newsCount]);
  useEffect(() => {
    setMenuOpen(false);
    // Nothing else tells a screen reader that the page has changed, and the next Tab then skips the menu.
    heading.current?.focus();
  }, [title]);

  return (
    <div class="shell">
      <header class={isMenuOpen ? 'side open' : 'side'}>
        <div class="row spread">
          <Brand />
          <button type="button" class="menu-toggle" aria-expanded={isMenuOpen} onClick={() => setMenuOpen(!isMenuOpen)}>
            Menu {news}
            <Icon name="down" />
          </button>
        </div>
        <nav aria-label="Screens">
          {groups.map((group) => (
            <div key={group.title}>
              <p class="group">{group.title}</p>
              <ul aria-label={group.title}>
                {group.screens.map((each) => (
                  <li key={each.name}>
                    <a href={linkTo(each.name)} aria-current={each.name === screen?.name ? 'page' : undefined}>
                      {each.title}
                      {each.name === 'chats' && news}
                    </a>
                  </li>
                ))}
              </ul>
            </div>
          ))}
        </nav>
        <div class="who">
          <Avatar person={user} />
          <bdi class="grow cut" title={user.roles.join(', ')}>
            {user.name ?? user.id}
          </bdi>
          <Action look="quiet" run={() => signOut(desk)}>
            Sign out
          </Action>
        </div>
      </header>
      <main class="stack">
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        <OldNotice />
        {screen ? (
          <DeskContext.Provider value={desk}>
            <screen.View query={currentQuery()} />
          </DeskContext.Provider>
        ) : (
          <Empty title="Nothing to show here">Your roles do not open this screen, or this app does not have it.</Empty>
        )}
        <Toasts />
        <Dialogs />
      </main>
    </div>
  );
}

export function Console() {
  useStore(account);
  const { about, isChecking, error } = account;
  if (about) return <Shell key={about} user={about.user} />;
  return isChecking && !error ? null : <SignIn />;
}
