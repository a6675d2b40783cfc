<template>
  <p>function notAFunction() {}</p>
  <!-- <script>function commentedOut() {}</script> -->
</template>

<script>
export default {
  methods: {
    acquire() {
      take();
    },
  },
};
</script>

<script setup lang="ts" generic="T extends Map<string, number>">
import Slot from "./Slot.vue";
interface Props { size: number }
</script>

<style>
p { color: red }
</style>
