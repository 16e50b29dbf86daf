#include "runtime/tools/wav.h"

#include <errno.h>
#include <stdio.h>

typedef struct header {
    char riff[4];
    uint32_t size; /* of all that follows */
    char wave_format[8];
    uint32_t format_size;
    uint16_t encoding, channels;
    uint32_t rate, bytes_a_second;
    uint16_t sample_size, bits;
    char data[4];
    uint32_t data_size;
} header;

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN && sizeof(header) == 44);

enum { PCM = 1, SAMPLE_SIZE = 4 };

struct cw_wav {
    char *path;
    FILE *file;
    uint32_t rate, data_size;
};

cw_wav *cw_wav_new(const char *path) {
    cw_wav *wav = g_new0(cw_wav, 1);
    wav->path = g_strdup(path);
    return wav;
}

static bool failed(const cw_wav *wav, cw_error *error) {
    return cw_fail(error, CW_INVALID_ARGUMENT, "Cannot write %s: %s.", wav->path,
                   g_strerror(errno));
}

static bool write_header(const cw_wav *wav, FILE *file) {
    header start = {.riff = "RIFF",
                    .size = sizeof start - offsetof(header, wave_format) + wav->data_size,
                    .wave_format = "WAVEfmt ",
                    .format_size = offsetof(header, data) - offsetof(header, encoding),
                    .encoding = PCM,
                    .channels = 2,
                    .rate = wav->rate,
                    .bytes_a_second = wav->rate * SAMPLE_SIZE,
                    .sample_size = SAMPLE_SIZE,
                    .bits = 16,
                    .data = "data",
                    .data_size = wav->data_size};
    return fseek(file, 0, SEEK_SET) == 0 && fwrite(&start, sizeof start, 1, file) == 1;
}

bool cw_wav_add(cw_wav *wav, cw_sound sound, cw_error *error) {
    if (!wav->file) {
        wav->rate = sound.rate;
        if (!(wav->file = fopen(wav->path, "we")) || !write_header(wav, wav->file))
            return failed(wav, error);
    }
    if ((uint32_t)sound.rate != wav->rate)
        return cw_fail(error, CW_UNSUPPORTED_MECHANIC,
                       "The core goes from %" PRIu32
                       " to %d samples a second, and a WAV file has one "
                       "rate. Choose a window on one side of that.",
                       wav->rate, sound.rate);
    if (sound.count > (UINT32_MAX - sizeof(header) - wav->data_size) / SAMPLE_SIZE)
        return cw_fail(error, CW_BOUND_EXCEEDED,
                       "A WAV file holds 4 GiB, and %s is full. Choose a shorter window.",
                       wav->path);
    wav->data_size += sound.count * SAMPLE_SIZE;
    return !sound.count ||
           fwrite(sound.samples, SAMPLE_SIZE, sound.count, wav->file) == sound.count ||
           failed(wav, error);
}

bool cw_wav_finish(cw_wav *wav, cw_error *error) {
    if (!wav->file)
        return cw_fail(error, CW_INVALID_ARGUMENT, "There is no frame whose sound could go in %s.",
                       wav->path);
    bool written = write_header(wav, wav->file);
    return (fclose(g_steal_pointer(&wav->file)) == 0 && written) || failed(wav, error);
}

void cw_wav_free(cw_wav *wav) {
    if (!wav)
        return;
    cw_wav_finish(wav, NULL);
    g_free(wav->path);
    g_free(wav);
}
