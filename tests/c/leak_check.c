/* Keeps the driver out of LeakSanitizer's report. Vulkan objects are the validation layer's to count. */

/* Once unloaded, the driver would have no name to go by, and all that its globals hold would look leaked. */
int dlclose(void *library) {
    (void)library;
    return 0;
}

const char *__lsan_default_suppressions(void) {
    return "leak:libvulkan_lvp.so";
}
