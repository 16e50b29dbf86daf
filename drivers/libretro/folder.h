/* A worker's private folder, which whichever process ends last removes. */
#ifndef CW_LIBRETRO_FOLDER_H
#define CW_LIBRETRO_FOLDER_H

/* Removes the folder and all in it, without following links. */
void cw_retro_remove_folder(const char *path);

#endif
