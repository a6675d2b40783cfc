<script lang='ts'>
  // Waits.
  function acquire(wait: number) {
    take();
  }
</script>

<svelte:head><script type="application/ld+json">{"a": 1}</script></svelte:head>
<button on:click={acquire}>Take</button>
