// The contents, which mark the section that is being read.

export function followSections(nav) {
  const targetOf = (link) => document.getElementById(link.hash.slice(1));
  const links = [...nav.querySelectorAll("a")].filter(targetOf);

  function update() {
    const atEnd = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 1;
    const line = atEnd ? innerHeight : Math.min(innerHeight / 4, 120);
    const current = links.findLast((link) => targetOf(link).getBoundingClientRect().top < line);
    if (!current || current.hasAttribute("aria-current")) return;
    links.forEach((link) => link.removeAttribute("aria-current"));
    current.setAttribute("aria-current", "location");
    nav.scrollTo({
      left: current.offsetLeft - (nav.clientWidth - current.offsetWidth) / 2,
      top: current.offsetTop - nav.clientHeight / 2,
    });
  }

  // In a notebook's frame, a plain link to a section would load the notebook's own address.
  function stayInFrame(event) {
    event.preventDefault();
    scrollBy(0, targetOf(event.currentTarget).getBoundingClientRect().top - 48);
  }

  if (location.protocol === "about:") links.forEach((link) => link.addEventListener("click", stayInFrame));
  addEventListener("scroll", update, { passive: true });
  update();
}
