// The race checker. Kernels that were compiled with -fsanitize=thread,alignment call the hooks at
// the end of this file, in place of the sanitizers' own libraries.
//
// Two accesses are ordered if one thread made both, or if a __syncthreads of their block or a
// __syncwarp of their warp lies between them. That does not depend on the order in which the
// threads ran, so one run finds every race among the accesses that it makes.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "device.h"

namespace checker {
using hostcupy::Operation;
constexpr unsigned SEVERAL = ~0u;
constexpr uintptr_t WORD_BYTES = 8, PAGE_BYTES = 4096;

// The addresses of a loaded library.
struct Library {
    const char* path;
    uintptr_t start, end;

    bool holds(uintptr_t address) const { return start <= address && address < end; }

    static Library around(const void* address) {
        Dl_info info;
        dladdr(address, &info);
        const uintptr_t start = (uintptr_t)info.dli_fbase;
        const auto* header = (const ElfW(Ehdr)*)start;
        const auto* segments = (const ElfW(Phdr)*)(start + header->e_phoff);
        uintptr_t end = start;
        for (int s = 0; s < header->e_phnum; s++)
            end = std::max(end, start + segments[s].p_vaddr + segments[s].p_memsz);
        return {info.dli_fname, start, end};
    }
};

// An access to memory. If it stands for several unordered ones, then its `thread`, its `warp` too,
// or its `block` is SEVERAL.
struct Access {
    unsigned site;  // The instruction's offset in the kernel's library, or 0 if there was none.
    unsigned block, warp, thread;
    unsigned barriers, warp_barriers;  // How many of each its thread had passed.
};

// The last read, write and atomic operation on a piece of memory.
struct History {
    Access last[3];
};

// The bytes of a word share one history, until one is touched without the others.
struct Word {
    History whole;
    std::vector<History> bytes;
};
using Histories = std::unordered_map<uintptr_t, std::vector<Word>>;  // By page.

// The launch that is being checked. `kernel` is null at other times.
inline const Kernel* kernel;
inline Library kernel_library, runtime_library;
inline const std::map<const char*, size_t>* allocations;
inline Histories global_memory, shared_memory;
inline unsigned block, barriers, warp_barriers[1024];

// A fault's description, and the kind and the site of each of the two operations that make it.
using Fault = std::tuple<const char*, Operation, unsigned, Operation, unsigned>;
inline std::set<Fault> faults_of_launch;
inline std::set<std::string> findings;

inline unsigned site_of(const void* return_address) {
    return (uintptr_t)return_address - 1 - kernel_library.start;
}

inline void report(const char* description, Operation operation, const void* return_address) {
    faults_of_launch.insert({description, operation, site_of(return_address), operation, 0});
}

// Races

inline bool are_ordered(const Access& earlier, const Access& later) {
    if (!earlier.site) return true;
    if (earlier.block != later.block) return false;
    if (earlier.barriers != later.barriers || earlier.thread == later.thread) return true;
    return earlier.warp == later.warp && earlier.warp_barriers < later.warp_barriers;
}

inline const char* race_between(const Access& earlier, const Access& later) {
    if (earlier.block != later.block) return "race between blocks";
    return earlier.warp != later.warp ? "race between warps" : "race within a warp";
}

inline void add_to_history(History& history, Operation operation, const Access& access) {
    for (Operation other : {Operation::read, Operation::write, Operation::atomic}) {
        const Access& earlier = history.last[int(other)];
        const bool conflicts = other != operation || operation == Operation::write;
        if (conflicts && !are_ordered(earlier, access))
            faults_of_launch.insert(
                {race_between(earlier, access), other, earlier.site, operation, access.site});
    }
    Access& last = history.last[int(operation)];
    if (are_ordered(last, access))
        last = access;
    else if (last.block != access.block)
        last.block = SEVERAL;
    else if (last.warp != access.warp)
        last.warp = last.thread = SEVERAL;
    else
        last.thread = SEVERAL;
}

inline Word& word_at(Histories& memory, uintptr_t address) {
    std::vector<Word>& page = memory[address / PAGE_BYTES];
    if (page.empty()) page.resize(PAGE_BYTES / WORD_BYTES);
    return page[address % PAGE_BYTES / WORD_BYTES];
}

inline bool is_allocated(uintptr_t start, uintptr_t end) {
    auto next = allocations->upper_bound((const char*)start);
    if (next == allocations->begin()) return false;
    const auto [first, size] = *--next;
    return end <= (uintptr_t)first + size;
}

// Shared memory is the static data of the kernel's library. The threads' stacks and threadIdx are
// that of the runtime's.
inline void check_access(const void* pointer, size_t size, Operation operation,
                         const void* return_address) {
    uintptr_t address = (uintptr_t)pointer;
    if (!kernel || !size || runtime_library.holds(address)) return;
    const uintptr_t end = address + size;
    const bool is_shared = kernel_library.holds(address);
    if (!is_shared && !is_allocated(address, end))
        return report("access outside device memory", operation, return_address);
    const unsigned thread = hostcupy_thread, site = site_of(return_address);
    const Access access = {site, block, thread / 32, thread, barriers, warp_barriers[thread]};
    while (address < end) {
        Word& word = word_at(is_shared ? shared_memory : global_memory, address);
        const bool is_whole = address % WORD_BYTES == 0 && address + WORD_BYTES <= end;
        if (is_whole && word.bytes.empty()) {
            add_to_history(word.whole, operation, access);
            address += WORD_BYTES;
        } else {
            if (word.bytes.empty()) word.bytes.assign(WORD_BYTES, word.whole);
            add_to_history(word.bytes[address++ % WORD_BYTES], operation, access);
        }
    }
}

// What the runtime tells the checker

inline void begin_launch(const Kernel* launched, const std::map<const char*, size_t>& allocated) {
    if (launched->manner != AS_CHECKED_FIBERS) return;
    kernel = launched, allocations = &allocated;
    kernel_library = Library::around(kernel), runtime_library = Library::around(&threadIdx);
}

inline void begin_block() {
    if (!kernel) return;
    block++, shared_memory.clear();
    std::fill(std::begin(warp_barriers), std::end(warp_barriers), 0);
}

// Threads that meet must all wait at one place in the code. That of a thread that has ended is null.
inline void check_meeting(const void* const* places, int threads, const char* description) {
    if (!kernel) return;
    const auto [one, other] = std::minmax_element(places, places + threads);
    if (*one != *other)
        faults_of_launch.insert({description, Operation::wait, site_of(*other), Operation::wait,
                                 *one ? site_of(*one) : 0});
}

// Adds a line for the kernel to `findings`, and one for each fault. racecheck.py reads them.
inline void end_launch() {
    if (!kernel) return;
    findings.insert(kernel->name);
    for (const auto& [description, first, first_site, second, second_site] : faults_of_launch) {
        std::string line = kernel->name;
        for (std::string text : {description, kernel_library.path}) line += "\t" + text;
        for (unsigned number : {unsigned(first), first_site, unsigned(second), second_site})
            line += "\t" + std::to_string(number);
        findings.insert(line);
    }
    kernel = nullptr, faults_of_launch.clear(), global_memory.clear();
}
}  // namespace checker

#define CALLER __builtin_return_address(0)
#define HOOKS(suffix, parameters, size)                                \
    void __tsan_read##suffix parameters {                              \
        hostcupy_access(at, size, hostcupy::Operation::read, CALLER);  \
    }                                                                  \
    void __tsan_write##suffix parameters {                             \
        hostcupy_access(at, size, hostcupy::Operation::write, CALLER); \
    }

extern "C" {
void hostcupy_access(const void* at, size_t size, hostcupy::Operation operation,
                     const void* caller) {
    checker::check_access(at, size, operation, caller);
}

HOOKS(1, (void* at), 1)
HOOKS(2, (void* at), 2)
HOOKS(4, (void* at), 4)
HOOKS(8, (void* at), 8)
HOOKS(16, (void* at), 16)
HOOKS(_range, (void* at, size_t size), size)
void __tsan_init() {}
void __ubsan_handle_type_mismatch_v1() {
    checker::report("misaligned access", hostcupy::Operation::access, CALLER);
}

// The findings since the last call, a line each.
const char* hostcupy_take_findings() {
    static std::string text;
    text.clear();
    for (const std::string& line : checker::findings) text += line + "\n";
    checker::findings.clear();
    return text.c_str();
}
}
