import { useState } from 'preact/hooks';
import { useHoldOnShift } from '../parts/hold.ts';

interface PictureProps {
  url: string;
  alt?: string;
}

/** Its description is the author's text too, so it is always shown. */
function Picture({ url, alt }: PictureProps) {
  const [isShown, setShown] = useState(false);
  const [isBroken, setBroken] = useState(false);
  // Its size changes, which moves the buttons below it.
  useHoldOnShift([`${isShown} ${isBroken}`]);
  return (
    <figure class={isShown ? 'picture shown' : 'picture'}>
      {isBroken ? (
        <p class="dangerous small">
          This picture cannot be loaded: <code>{url}</code>
        </p>
      ) : (
        <button type="button" onClick={() => setShown(!isShown)}>
          <img src={url} alt="" loading="lazy" draggable={false} onError={() => setBroken(true)} />
          <span class={isShown ? 'unseen' : undefined}>{isShown ? 'Blur picture' : 'Show picture'}</span>
        </button>
      )}
      {alt && (
        <figcaption class="text muted small" dir="auto">
          {alt}
        </figcaption>
      )}
    </figure>
  );
}

export const Pictures = ({ of }: { of: PictureProps[] }) => (
  <div class="pictures">
    {of.map((picture, index) => (
      <Picture key={`${index} ${picture.url}`} {...picture} />
    ))}
  </div>
);
