// The grammar of container image references, as container runtimes read them.

const HOST = String.raw`(?:[a-zA-Z\d][a-zA-Z\d.-]*|\[[a-fA-F\d:]+\])(?::\d+)?`;
const COMPONENT = String.raw`[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*`;
const REFERENCE = new RegExp(
  String.raw`^(?:${HOST}/)?${COMPONENT}(?:/${COMPONENT})*(?::\w[\w.-]{0,127})?(?:@[a-zA-Z][\w+.-]*:[a-fA-F\d]{32,})?$`,
);

export function isImageReference(text: string): boolean {
  return REFERENCE.test(text);
}

/** The image without its tag and digest. A colon before a slash belongs to a registry's port. */
export function imageName(image: string): string {
  return image.replace(/@.*/s, '').replace(/:[^/]*$/, '');
}

/** The same for each way to write a name: `nginx` is `docker.io/library/nginx`. */
export function canonicalName(image: string): string {
  return imageName(image).replace(/^(?:(?:index\.)?docker\.io\/(?![^/]*\.[^/]*\/))?(?:library\/(?=[^/]+$))?/, '');
}
