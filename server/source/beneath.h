/* Opens files that are beneath a folder, and no others. */
#ifndef SRV_SOURCE_BENEATH_H
#define SRV_SOURCE_BENEATH_H

/* For reading, and without waiting for a FIFO or a device. Links are followed if they end beneath
 * the root. Returns -1 and sets errno, to ENOENT for whatever is elsewhere. */
int srv_open_beneath(const char *root, const char *path);

/* The same without openat2, which old kernels and some sandboxes lack. */
int srv_walk_beneath(const char *root, const char *path);

#endif
