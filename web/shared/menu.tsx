import { useRef, useState } from 'preact/hooks';
import { Icon } from './icon.tsx';

export interface MenuItem {
  label: string;
  isDangerous?: boolean;
  run(): unknown;
}

/** A button that discloses more buttons. Items that are false are left out. */
export function Menu({ label, items }: { label: string; items: (MenuItem | false | undefined)[] }) {
  const [isOpen, setOpen] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);
  function close() {
    setOpen(false);
    opener.current?.focus();
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== 'Escape' || !isOpen) return;
    event.stopPropagation();
    close();
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears its buttons' events
    <div
      class="menu"
      onKeyDown={onKeyDown}
      onFocusOut={({ currentTarget, relatedTarget }) => currentTarget.contains(relatedTarget as Node) || setOpen(false)}
      // Safari does not focus a button that is clicked, and would close the menu under the pointer.
      onMouseDown={(event) => isOpen && event.preventDefault()}
    >
      <button
        type="button"
        class="quiet"
        ref={opener}
        aria-label={label}
        aria-expanded={isOpen}
        onClick={() => {
          opener.current?.focus();
          setOpen(!isOpen);
        }}
      >
        <Icon name="more" />
      </button>
      {isOpen && (
        <div class="menu-items">
          {items.map(
            (item) =>
              item && (
                <button
                  type="button"
                  class={item.isDangerous ? 'dangerous' : undefined}
                  onClick={() => {
                    close();
                    item.run();
                  }}
                >
                  {item.label}
                </button>
              ),
          )}
        </div>
      )}
    </div>
  );
}
