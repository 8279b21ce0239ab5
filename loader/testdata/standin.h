// What the stand-in drivers and modules share. They test the loader's decisions, and are no GPU backends.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A variable lists cards as "name,type,capability,bus,gigabytes;...", where type is 1 integrated, 2 discrete or 4 software.
struct card { char name[64]; int type, capability, bus, gigabytes; };

static int all_cards(const char *variable, struct card *cards) {
    int count = 0;
    for (const char *next = getenv(variable); next && count < 8; next = strchr(next, ';'), next += next != NULL) {
        struct card *c = &cards[count];
        count += sscanf(next, "%63[^,],%d,%d,%d,%d", c->name, &c->type, &c->capability, &c->bus, &c->gigabytes) == 5;
    }
    return count;
}

// visible_cards applies a list of numbers. Without one, software devices are left out, as ggml leaves them.
static int visible_cards(const char *variable, const char *list_variable, struct card *cards) {
    struct card all[8];
    int total = all_cards(variable, all), count = 0, i;
    const char *list = getenv(list_variable);
    for (i = 0; !list && i < total; i++) {
        if (all[i].type != 4) cards[count++] = all[i];
    }
    for (; list && sscanf(list, "%d", &i) == 1 && i >= 0 && i < total; list = strchr(list, ','), list += list != NULL) {
        cards[count++] = all[i];
    }
    return count;
}

// note tells the test what was touched.
static void note(const char *what) {
    FILE *log = getenv("STANDIN_LOG") ? fopen(getenv("STANDIN_LOG"), "a") : NULL;
    if (log) fprintf(log, "%s\n", what), fclose(log);
}

static void misbehave(const char *variable) {
    const char *fault = getenv(variable) ? getenv(variable) : "";
    if (!strcmp(fault, "abort")) fputs("stand-in gives up\n", stderr), abort();
    if (!strcmp(fault, "segfault")) *(volatile int *)8 = 0;
    if (!strcmp(fault, "exit")) puts("stand-in chatter"), exit(0);
    if (!strcmp(fault, "hang") || (getenv("STANDIN_HANG") && !strcmp(getenv("STANDIN_HANG"), variable))) sleep(600);
}
