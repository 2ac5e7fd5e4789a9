import { useLayoutEffect, useRef } from 'preact/hooks';

interface TextBoxProps {
  label: string;
  value: string;
  isInvalid?: boolean;
  takesFocus?: boolean;
  /** Otherwise Enter starts a new line, and Ctrl or Cmd with Enter submits the form. */
  submitsOnEnter?: boolean;
  onChange(value: string): void;
}

/** A text area that grows with its text. */
export function TextBox({ label, value, isInvalid, takesFocus, submitsOnEnter, onChange }: TextBoxProps) {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (takesFocus) box.current?.focus();
  }, [takesFocus]);

  function onKeyDown(event: KeyboardEvent) {
    // Enter also picks a Chinese input method's candidate, which Safari reports only by this key code.
    if (event.key !== 'Enter' || event.isComposing || event.keyCode === 229) return;
    if (submitsOnEnter ? event.shiftKey : !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    box.current?.form?.requestSubmit();
  }

  return (
    <div class="text-box" data-text={value}>
      <textarea
        ref={box}
        rows={1}
        dir="auto"
        aria-label={label}
        aria-invalid={isInvalid}
        placeholder={label}
        value={value}
        onInput={({ currentTarget }) => onChange(currentTarget.value)}
        onKeyDown={onKeyDown}
      />
    </div>
  );
}
