(tag => navigator.sendBeacon(new URL("tag?app=" + encodeURIComponent(tag.dataset.forager), tag.src), location.href.split("#")[0]))(document.currentScript);
