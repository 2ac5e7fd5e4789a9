// A comment's pictures and own fields, and the pictures of a draft.
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Icon } from '../../shared/icon.tsx';
import { safeUrl } from '../../shared/plain-text.ts';
import { Failure } from '../pieces.tsx';
import type { Picture } from './site.ts';
import type { Row } from './threads.ts';
import type { Upload } from './uploads.ts';
import { useView } from './view.ts';

const LARGEST_PX = 320;
const SMALLEST_PX = 64;
const MAX_ALT_CHARACTERS = 500;

/** Each has its room before it has loaded. One alone keeps its shape, within bounds; several are squares. */
export function Pictures({ pictures = [] }: { pictures: Picture[] | undefined }) {
  const { texts } = useView();
  if (pictures.length === 0) return null;
  function sizeOf({ width, height }: Picture) {
    const scale = Math.min(1, LARGEST_PX / Math.max(width, height));
    const [widthPx, heightPx] = [width, height].map((side) => Math.max(SMALLEST_PX, Math.round(side * scale)));
    return { width: `${widthPx}px`, aspectRatio: `${widthPx} / ${heightPx}` };
  }
  return (
    <div class={pictures.length > 1 ? 'pictures several' : 'pictures'}>
      {pictures.map((picture, index) => (
        <a
          href={safeUrl(picture.url)}
          target="_blank"
          rel="nofollow ugc noopener"
          style={pictures.length > 1 ? undefined : sizeOf(picture)}
        >
          <img src={safeUrl(picture.url)} alt={picture.alt || texts.picture(index + 1)} loading="lazy" />
        </a>
      ))}
    </div>
  );
}

/** Whatever the site makes of them. */
export function OwnFields({ row: { id, data } }: { row: Row }) {
  const { renderData } = useView().board.site;
  const place = useRef<HTMLDivElement>(null);
  // Equal data in a new object must not replace the site's nodes.
  useLayoutEffect(() => {
    try {
      if (data) place.current?.replaceChildren(renderData?.(data, { id }) ?? '');
    } catch (error) {
      console.error("Hubbub: the site's renderData threw.", error);
    }
  }, [JSON.stringify(data), renderData, id]);
  return data && renderData ? <div class="data" part="data" ref={place} /> : null;
}

function RemoveButton({ label, onClick }: { label: string; onClick(): void }) {
  function remove({ currentTarget }: MouseEvent) {
    (currentTarget as HTMLButtonElement).form?.querySelector('textarea')?.focus();
    onClick();
  }
  return (
    <button type="button" class="quiet" aria-label={label} onClick={remove}>
      <Icon name="close" />
    </button>
  );
}

function Uploading({ upload }: { upload: Upload }) {
  const { board, texts } = useView();
  const { uploads } = board.writing;
  const { file, preview, progress, error } = upload;
  return (
    <li>
      <div class="thumb" ref={(thumb) => void (preview && thumb?.replaceChildren(preview))} />
      <div class="about">
        <bdi>{file.name}</bdi>
        {!error && (
          <progress aria-label={texts.uploading(file.name)} {...(progress === undefined ? {} : { value: progress })} />
        )}
        <Failure error={error} texts={texts} />
        {error?.code === 'upload_failed' && (
          <button type="button" class="quiet expand" onClick={() => void uploads.run(upload)}>
            {texts.tryAgain}
          </button>
        )}
      </div>
      <RemoveButton label={texts.remove(file.name)} onClick={() => uploads.remove(upload)} />
    </li>
  );
}

export function DraftPictures({ place }: { place: string }) {
  const { board, texts } = useView();
  const { writing } = board;
  const { attachments = [] } = writing.draftAt(place);
  const uploads = writing.uploads.at(place);
  if (attachments.length + uploads.length === 0) return null;
  return (
    <ol class="draft-pictures">
      {attachments.map((picture, index) => (
        <li>
          <img class="thumb" src={safeUrl(picture.url)} alt={texts.picture(index + 1)} />
          <input
            aria-label={`${texts.picture(index + 1)}: ${texts.describe}`}
            placeholder={texts.describe}
            maxLength={MAX_ALT_CHARACTERS}
            value={picture.alt}
            onKeyDown={(event) => event.key === 'Enter' && !event.isComposing && event.preventDefault()}
            onInput={({ currentTarget: { value: alt } }) =>
              writing.change(place, { attachments: attachments.with(index, { ...picture, alt }) })
            }
          />
          <RemoveButton
            label={texts.remove(texts.picture(index + 1))}
            onClick={() => writing.change(place, { attachments: attachments.toSpliced(index, 1) })}
          />
        </li>
      ))}
      {uploads.map((upload) => (
        <Uploading key={upload} upload={upload} />
      ))}
    </ol>
  );
}
