#include "reorder.h"

#include <math.h>

#include "../common/pages.h"

enum {
    SMALL_PAGE = 400,  // in tokens; moving a smaller one would not pay for coding its place
    COMMON_WORD = 400, // a word on more pages than this says little, and takes long to compare
    LINKS_PER_PAGE = 24,
};

typedef struct {
    size_t start, end; // in the sequence
    Numbers words;     // each once
    float weight;      // of its words together
    uint32_t chain;    // the page whose `members` hold this one
    Numbers members;
} Page;

typedef struct {
    float likeness;
    uint32_t pages[2];
} Link;

static LIST(Page) pages;
static LIST(Link) links;
static Numbers *pages_of_word;

static bool is_movable(size_t page) {
    return !FAST && page > 0 && pages.items[page].end - pages.items[page].start > SMALL_PAGE;
}

static void find_pages(const Text *text) {
    APPEND(pages, (Page){});
    for (size_t i = 0; i < text->sequence.count; i++) {
        if (starts_page(&text->distinct.items[text->sequence.items[i]])) APPEND(pages, (Page){.start = i});
        pages.items[pages.count - 1].end = i + 1;
    }
}

static void index_words(const Text *text, uint32_t page) {
    for (size_t i = pages.items[page].start; i < pages.items[page].end; i++) {
        uint32_t word = text->sequence.items[i];
        Numbers *users = &pages_of_word[word];
        if (text->distinct.items[word].alphabet != WORDS || (users->count && users->items[users->count - 1] == page))
            continue;
        APPEND(*users, page);
        APPEND(pages.items[page].words, word);
    }
}

// The rarer a shared word, the more it says.
static float weight_of(uint32_t word) {
    size_t users = pages_of_word[word].count;
    return users > 1 && users < at_most(pages.count / 8, COMMON_WORD) ? logf((float)pages.count / 2 / users) : 0;
}

// Links a page to those most like it. `shared` is by page, and all zero before and after.
static void link_page(uint32_t page, float *shared) {
    const Page *from = &pages.items[page];
    Numbers others = {};
    for (size_t i = 0; i < from->words.count; i++) {
        const Numbers *users = &pages_of_word[from->words.items[i]];
        float weight = weight_of(from->words.items[i]);
        for (size_t j = 0; weight > 0 && j < users->count; j++) {
            if (!shared[users->items[j]]) APPEND(others, users->items[j]);
            shared[users->items[j]] += weight;
        }
    }
    Link best[LINKS_PER_PAGE + 1] = {};
    for (size_t i = 0; i < others.count; i++) {
        uint32_t other = others.items[i];
        Link link = {shared[other] / sqrtf(from->weight * pages.items[other].weight), {page, other}};
        shared[other] = 0;
        int at = LINKS_PER_PAGE;
        for (; at > 0 && best[at - 1].likeness < link.likeness; at--) best[at] = best[at - 1];
        best[at] = link;
    }
    for (int i = 0; i < LINKS_PER_PAGE && best[i].likeness; i++) APPEND(links, best[i]);
    free(others.items);
}

static int closer_first(const void *left, const void *right) {
    const Link *a = left, *b = right;
    return (a->likeness < b->likeness) - (a->likeness > b->likeness);
}

// Turns the page's chain so that the page is in its later half, or else in its earlier.
static Numbers *turn_chain(uint32_t page, bool later) {
    Numbers *chain = &pages.items[pages.items[page].chain].members;
    size_t at = 0;
    while (chain->items[at] != page) at++;
    if ((2 * at >= chain->count) == later) return chain;
    for (uint32_t *low = chain->items, *high = low + chain->count - 1; low < high; low++, high--) {
        uint32_t moved = *low;
        *low = *high;
        *high = moved;
    }
    return chain;
}

static void join_chains(const Link *link) {
    uint32_t kept = pages.items[link->pages[0]].chain;
    if (kept == pages.items[link->pages[1]].chain) return;
    Numbers *front = turn_chain(link->pages[0], true), *back = turn_chain(link->pages[1], false);
    for (size_t i = 0; i < back->count; i++) {
        APPEND(*front, back->items[i]);
        pages.items[back->items[i]].chain = kept;
    }
    free(back->items);
    *back = (Numbers){};
}

// Every movable page starts as a chain of its own. Chains then join, the closest pair first.
static void make_chains(const Text *text) {
    pages_of_word = NEW_ARRAY(Numbers, text->distinct.count);
    for (uint32_t page = 0; page < pages.count; page++) {
        if (!is_movable(page)) continue;
        index_words(text, page);
        pages.items[page].chain = page;
        APPEND(pages.items[page].members, page);
    }
    for (Page *page = pages.items; page < pages.items + pages.count; page++)
        for (size_t i = 0; i < page->words.count; i++) page->weight += weight_of(page->words.items[i]);
    float *shared = NEW_ARRAY(float, pages.count);
    for (uint32_t page = 0; page < pages.count; page++) link_page(page, shared);
    if (links.count) qsort(links.items, links.count, sizeof(Link), closer_first);
    for (size_t i = 0; i < links.count; i++) join_chains(&links.items[i]);
}

Numbers reorder_pages(Text *text) {
    find_pages(text);
    make_chains(text);
    Numbers order = {}, sequence = {}, places = {NEW_ARRAY(uint32_t, pages.count), pages.count, pages.count};
    for (uint32_t page = 0; page < pages.count; page++)
        if (!is_movable(page)) APPEND(order, page);
    for (Page *page = pages.items; page < pages.items + pages.count; page++)
        for (size_t i = 0; i < page->members.count; i++) APPEND(order, page->members.items[i]);

    for (uint32_t place = 0; place < order.count; place++) {
        const Page *page = &pages.items[order.items[place]];
        for (size_t i = page->start; i < page->end; i++) APPEND(sequence, text->sequence.items[i]);
        places.items[order.items[place]] = place;
    }
    free(text->sequence.items);
    text->sequence = sequence;
    return places;
}
