// Where a work-item keeps its copy of one reduction object. The generator replaces each $ with the object's number.
//
// JCL_DECLARE_$ makes the memory in the kernel, and names it jcl_memory_$. jcl_open_$ sets it to the identity,
// jcl_put_$ folds a value in, and jcl_close_$ combines it into the row. All of a work-group open and close together.

JCL_INLINE void jcl_flush_$(const jcl_worker* self, ulong slot, jcl_slot_$ value) {
    global jcl_slot_$* place = jcl_in_row_$(self->row, 0) + slot;
#if JCL_SHARED_ROWS && !defined(JCL_CPU)
    JCL_ATOMIC_$($, global, place, value, 0);
#else
    *place = jcl_combine_$(*place, value);
#endif
}

#if JCL_HOME_$ == JCL_PRIVATE && defined(JCL_CPU) // a copy for each lane, so that the loop can be vectorized

// The lanes of one word of a slot lie side by side.
#if JCL_KIND_$ == JCL_NUMBER
typedef jcl_slot_$ jcl_word_$;
#else
typedef uint jcl_word_$;
#endif
#define JCL_WORDS_$ ((sizeof(jcl_slot_$) + sizeof(jcl_word_$) - 1) / sizeof(jcl_word_$))
typedef union {
    jcl_word_$ words[JCL_WORDS_$];
    jcl_slot_$ slot;
} jcl_words_$;

typedef jcl_word_$* jcl_copy_$;
#define JCL_DECLARE_$ jcl_word_$ jcl_memory_$[JCL_SLOTS_$ * JCL_WORDS_$ * JCL_LANES] __attribute__((aligned(128)));

JCL_INLINE jcl_slot_$ jcl_load_$(jcl_copy_$ copy, ulong slot, size_t lane) {
    jcl_words_$ both;
#pragma unroll
    for (uint word = 0; word < JCL_WORDS_$; ++word)
        both.words[word] = copy[(slot * JCL_WORDS_$ + word) * JCL_LANES + lane];
    return both.slot;
}
JCL_INLINE void jcl_store_$(jcl_copy_$ copy, ulong slot, size_t lane, jcl_slot_$ value) {
    jcl_words_$ both;
    both.slot = value;
#pragma unroll
    for (uint word = 0; word < JCL_WORDS_$; ++word)
        copy[(slot * JCL_WORDS_$ + word) * JCL_LANES + lane] = both.words[word];
}
JCL_INLINE void jcl_open_$(const jcl_worker* self, jcl_copy_$ copy) {
    for (uint slot = 0; slot < JCL_SLOTS_$; ++slot) {
        for (size_t lane = 0; lane < JCL_LANES; ++lane)
            jcl_store_$(copy, slot, lane, jcl_identity_$());
    }
}
JCL_INLINE void jcl_put_$(const jcl_worker* self, jcl_copy_$ copy, ulong slot, jcl_value_$ given, ulong index) {
    const jcl_slot_$ value = jcl_widen_$(given, index);
    jcl_store_$(copy, slot, self->lane, jcl_combine_$(jcl_load_$(copy, slot, self->lane), value));
}
JCL_INLINE void jcl_close_$(const jcl_worker* self, jcl_copy_$ copy) {
    for (uint slot = 0; slot < JCL_SLOTS_$; ++slot) {
        jcl_slot_$ sum = jcl_load_$(copy, slot, 0);
        for (size_t lane = 1; lane < JCL_LANES; ++lane)
            sum = jcl_combine_$(sum, jcl_load_$(copy, slot, lane));
        jcl_flush_$(self, slot, sum);
    }
}

#elif JCL_HOME_$ == JCL_PRIVATE // only constant indices keep an array in registers

typedef jcl_slot_$* jcl_copy_$;
#define JCL_DECLARE_$ jcl_slot_$ jcl_memory_$[JCL_SLOTS_$];

JCL_INLINE void jcl_open_$(const jcl_worker* self, jcl_copy_$ copy) {
#pragma unroll
    for (uint slot = 0; slot < JCL_SLOTS_$; ++slot)
        copy[slot] = jcl_identity_$();
}
JCL_INLINE void jcl_put_$(const jcl_worker* self, jcl_copy_$ copy, ulong slot, jcl_value_$ given, ulong index) {
    const jcl_slot_$ value = jcl_widen_$(given, index);
#pragma unroll
    for (uint other = 0; other < JCL_SLOTS_$; ++other) {
        const jcl_slot_$ old = copy[other];
        copy[other] = other == slot ? jcl_combine_$(old, value) : old;
    }
}
JCL_INLINE void jcl_close_$(const jcl_worker* self, jcl_copy_$ copy) {
    for (uint slot = 0; slot < JCL_SLOTS_$; ++slot) {
        const jcl_slot_$ mine = copy[0];
#pragma unroll
        for (uint other = 1; other < JCL_SLOTS_$; ++other)
            copy[other - 1] = copy[other];
#if JCL_ROW_PER_ITEM
        jcl_flush_$(self, slot, mine);
#else
        local jcl_slot_$* tree = (local jcl_slot_$*)self->tree;
        tree[self->lane] = mine;
        for (uint pairs = get_local_size(0) / 2; pairs > 0; pairs /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (self->lane < pairs)
                tree[self->lane] = jcl_combine_$(tree[self->lane], tree[self->lane + pairs]);
        }
        if (self->lane == 0)
            jcl_flush_$(self, slot, tree[0]);
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
}

#elif JCL_HOME_$ == JCL_LOCAL && !defined(JCL_CPU) // adjacent work-items use copies in different banks

typedef local jcl_slot_$* jcl_copy_$;
#define JCL_DECLARE_$ local jcl_slot_$ jcl_memory_$[JCL_SLOTS_$ * JCL_COPIES] __attribute__((aligned(128)));

JCL_INLINE void jcl_open_$(const jcl_worker* self, jcl_copy_$ copy) {
    for (uint place = self->lane; place < JCL_SLOTS_$ * JCL_COPIES; place += get_local_size(0))
        copy[place] = jcl_identity_$();
}
JCL_INLINE void jcl_put_$(const jcl_worker* self, jcl_copy_$ copy, ulong slot, jcl_value_$ given, ulong index) {
    const jcl_slot_$ value = jcl_widen_$(given, index);
    const uint at = (uint)slot * JCL_COPIES + (uint)self->lane % JCL_COPIES;
    local jcl_slot_$* place = copy + at;
    JCL_ATOMIC_$($, local, place, value, self->locks + at % JCL_LOCKS);
}
JCL_INLINE void jcl_close_$(const jcl_worker* self, jcl_copy_$ copy) {
    for (uint slot = self->lane; slot < JCL_SLOTS_$; slot += get_local_size(0)) {
        jcl_slot_$ sum = copy[slot * JCL_COPIES];
        for (uint other = 1; other < JCL_COPIES; ++other)
            sum = jcl_combine_$(sum, copy[slot * JCL_COPIES + other]);
        jcl_flush_$(self, slot, sum);
    }
}

#elif JCL_HOME_$ == JCL_LOCAL_DIGITS && !defined(JCL_CPU)

typedef local uint* jcl_copy_$;
#define JCL_DECLARE_$ local uint jcl_memory_$[JCL_SLOTS_$ * JCL_COPIES * JCL_DIGITS];

JCL_INLINE void jcl_open_$(const jcl_worker* self, jcl_copy_$ copy) {
    for (uint place = self->lane; place < JCL_SLOTS_$ * JCL_COPIES * JCL_DIGITS; place += get_local_size(0))
        copy[place] = 0;
}
JCL_INLINE void jcl_put_$(const jcl_worker* self, jcl_copy_$ copy, ulong slot, jcl_value_$ value, ulong index) {
    jcl_add_digits(copy + ((uint)slot * JCL_COPIES + (uint)self->lane % JCL_COPIES) * JCL_DIGITS, value);
}
JCL_INLINE void jcl_close_$(const jcl_worker* self, jcl_copy_$ copy) {
    for (uint slot = self->lane; slot < JCL_SLOTS_$; slot += get_local_size(0)) {
        jcl_slot_$ sum = jcl_identity_$();
        for (uint other = 0; other < JCL_COPIES; ++other) {
            local const uint* words = copy + (slot * JCL_COPIES + other) * JCL_DIGITS;
            sum = jcl_combine_$(sum, jcl_widen_$(jcl_infinities(words), 0));
            for (int word = 0; word < JCL_SUM_WORDS; ++word) {
                const long digit = jcl_digit(words, word);
                if (digit == 0)
                    continue;
#if JCL_KIND_$ == JCL_PAIR
                sum = jcl_combine_$(sum, (float2)(ldexp((float)(digit / 65536), 32 * word - 133), 0));
                sum = jcl_combine_$(sum, (float2)(ldexp((float)(digit % 65536), 32 * word - 149), 0));
#else
                sum += ldexp((double)digit, 32 * word - 149);
#endif
            }
        }
        jcl_flush_$(self, slot, sum);
    }
}

#elif defined(JCL_CPU) && JCL_SLOT_BYTES_$ <= 8 && JCL_SLOTS_$ <= UINT_MAX

// The copy is the row itself. Two elements may fold into one slot, which would prevent vectorizing. So each element
// records its first few folds as notes, which are applied once all lanes have run.
typedef struct {
    global jcl_slot_$* row;
    uint* slots; // the slot of each note; UINT_MAX for an unused note
    jcl_slot_$* values;
    uint* count; // the number of notes of the current element
    uint* most; // the largest count of any lane
} jcl_copy_$;
#define JCL_DECLARE_$                                                                                                  \
    uint jcl_slots_$[JCL_NOTES * JCL_LANES], jcl_count_$, jcl_most_$ = 0;                                              \
    jcl_slot_$ jcl_values_$[JCL_NOTES * JCL_LANES];                                                                    \
    const jcl_copy_$ jcl_memory_$ = {jcl_in_row_$(jcl_self.row, 0), jcl_slots_$, jcl_values_$, &jcl_count_$, &jcl_most_$};
#define JCL_BEFORE_$ jcl_count_$ = 0;
#define JCL_AFTER_$ jcl_most_$ = jcl_count_$ > jcl_most_$ ? jcl_count_$ : jcl_most_$;
#define JCL_SETTLE_$ jcl_settle_$(jcl_memory_$);

JCL_INLINE void jcl_open_$(const jcl_worker* self, jcl_copy_$ copy) {
    for (uint note = 0; note < JCL_NOTES * JCL_LANES; ++note)
        copy.slots[note] = UINT_MAX;
}
JCL_INLINE void jcl_put_$(const jcl_worker* self, jcl_copy_$ copy, ulong slot, jcl_value_$ given, ulong index) {
    const jcl_slot_$ value = jcl_widen_$(given, index);
    if (*copy.count < JCL_NOTES) {
        const size_t note = (*copy.count)++ * JCL_LANES + self->lane;
        copy.slots[note] = slot < JCL_SLOTS_$ ? slot : UINT_MAX;
        copy.values[note] = value;
    } else if (slot < JCL_SLOTS_$) {
        copy.row[slot] = jcl_combine_$(copy.row[slot], value);
    }
}
JCL_INLINE void jcl_settle_$(jcl_copy_$ copy) {
#pragma unroll 4
    for (size_t note = 0; note < *copy.most * JCL_LANES; ++note) {
        const uint slot = copy.slots[note];
        if (slot != UINT_MAX)
            copy.row[slot] = jcl_combine_$(copy.row[slot], copy.values[note]);
    }
    for (size_t note = 0; note < *copy.most * JCL_LANES; ++note)
        copy.slots[note] = UINT_MAX;
    *copy.most = 0;
}
JCL_INLINE void jcl_close_$(const jcl_worker* self, jcl_copy_$ copy) {}

#else // folds go directly into the row

typedef global jcl_slot_$* jcl_copy_$;
#define JCL_DECLARE_$ const jcl_copy_$ jcl_memory_$ = jcl_in_row_$(jcl_self.row, 0);

JCL_INLINE void jcl_open_$(const jcl_worker* self, jcl_copy_$ copy) {}
JCL_INLINE void jcl_put_$(const jcl_worker* self, jcl_copy_$ copy, ulong slot, jcl_value_$ given, ulong index) {
    const jcl_slot_$ value = jcl_widen_$(given, index);
    global jcl_slot_$* place = copy + slot;
#if JCL_ROW_PER_ITEM || defined(JCL_CPU)
    *place = jcl_combine_$(*place, value);
#else
    JCL_ATOMIC_$($, global, place, value, self->locks + slot % JCL_LOCKS);
#endif
}
JCL_INLINE void jcl_close_$(const jcl_worker* self, jcl_copy_$ copy) {}

#endif

#ifndef JCL_SETTLE_$
#define JCL_BEFORE_$
#define JCL_AFTER_$
#define JCL_SETTLE_$
#define JCL_CHECKED_$(slot) (slot < JCL_SLOTS_$)
#else
#define JCL_CHECKED_$(slot) 1
#endif

// What a jcl_object points to.
struct jcl_handle_$ {
    const jcl_worker* self;
    jcl_copy_$ copy;
};

#if JCL_KIND_$ == JCL_INDEXED
JCL_INLINE void JCL_FOLD_$(JCL_OBJECT_$ object, long slot, jcl_value_$ value, ulong index) {
#else
JCL_INLINE void JCL_FOLD_$(JCL_OBJECT_$ object, long slot, jcl_value_$ value) {
    const ulong index = 0;
#endif
    if (JCL_CHECKED_$((ulong)slot))
        jcl_put_$(object.handle->self, object.handle->copy, slot, value, index);
}
