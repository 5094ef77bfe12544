package io.tarry.server.http.shards;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.server.show.Json;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Merges one page of records from several shards, each of which lists its own in order. A shard's cursor is opaque, and exists only for the end of a
 * page. So each shard is first asked for a whole page, which shows how many of its records belong in the merged one, and then for just that many.
 *
 * @param orderField the field of a record that the shards are merged by
 * @param forwards false to take the last records of each shard, which are those just before its cursor
 */
record PageMerge(String orderField, boolean forwards, int limit) {
    private static final long MAX_PAGE_CHARS = 4 << 20;

    /**
     * The merged records, and the page that each shard gave.
     *
     * @param unusedShards the shards whose page has records, of which none has been used. Their cursors must stay as they were.
     */
    record Merged(List<JsonNode> records, Map<Integer, ObjectNode> pages, Set<Integer> unusedShards) {}

    private record Item(long order, int chars) {}

    /** What is left of one shard's first page. */
    private record Remainder(int shard, Deque<Item> items, int size, boolean hasMore) {}

    /** {@code requests} has the request for each shard, with that shard's own cursor. */
    Merged run(SortedMap<Integer, FanOut> requests) {
        var pages = new TreeMap<Integer, ObjectNode>();
        var remainders = new ArrayList<Remainder>();
        requests.forEach((shard, request) -> {
            ObjectNode page = request.with("limit", limit).answerOf(shard);
            var items = new ArrayDeque<Item>();
            page.path("records").forEach(record -> {
                var item = new Item(
                        record.path(orderField).asLong(), record.toString().length());
                if (forwards) {
                    items.addLast(item);
                } else {
                    items.addFirst(item);
                }
            });
            remainders.add(new Remainder(shard, items, items.size(), page.hasNonNull(forwards ? "next" : "previous")));
            // Only one shard's records are kept at a time, because each page may have megabytes.
            pages.put(shard, page.without("records"));
        });
        take(remainders);
        var records = new ArrayList<Deque<JsonNode>>();
        var unused = new HashSet<Integer>();
        for (Remainder remainder : remainders) {
            int taken = remainder.size() - remainder.items().size();
            if (taken > 0) {
                ObjectNode page = requireNonNull(requests.get(remainder.shard()))
                        .with("limit", taken)
                        .answerOf(remainder.shard());
                records.add(page.path("records").valueStream().collect(Collectors.toCollection(ArrayDeque::new)));
                pages.put(remainder.shard(), page);
            } else if (remainder.size() > 0) {
                unused.add(remainder.shard());
            }
        }
        return new Merged(interleave(records), pages, unused);
    }

    /** It stops where a shard's page runs out before its records do, because its next record could come before any other shard's. */
    private void take(List<Remainder> remainders) {
        Comparator<Remainder> byFirst = Comparator.comparingLong(
                remainder -> remainder.items().getFirst().order());
        long chars = 0;
        for (int count = 0;
                count < limit
                        && chars < MAX_PAGE_CHARS
                        && remainders.stream().noneMatch(each -> each.items().isEmpty() && each.hasMore());
                count++) {
            Optional<Remainder> next = remainders.stream()
                    .filter(each -> !each.items().isEmpty())
                    .min(forwards ? byFirst : byFirst.reversed());
            if (next.isEmpty()) {
                return;
            }
            chars += next.get().items().removeFirst().chars();
        }
    }

    /** Keeps the order within each shard, even where the field does not follow it. */
    private List<JsonNode> interleave(List<Deque<JsonNode>> byShard) {
        var all = new ArrayList<JsonNode>();
        byShard.removeIf(Deque::isEmpty);
        while (!byShard.isEmpty()) {
            all.add(Collections.min(
                            byShard,
                            Comparator.comparingLong(records ->
                                    records.getFirst().path(orderField).asLong()))
                    .removeFirst());
            byShard.removeIf(Deque::isEmpty);
        }
        return all;
    }

    /** Merges a listing that has the parameter {@code cursor}, and only goes forwards. Returns the answer, with the merged records and cursor. */
    ObjectNode list(FanOut request, List<Integer> shards) {
        SortedMap<Integer, String> cursors = ShardCursors.parse(request.call().text("cursor"), shards);
        var requests = new TreeMap<Integer, FanOut>();
        cursors.forEach((shard, cursor) -> requests.put(shard, request.with("cursor", ShardCursors.orNone(cursor))));
        Merged merged = run(requests);
        ObjectNode json = Json.object();
        merged.pages().forEach((shard, page) -> {
            if (page.has("now")) {
                json.set("now", page.get("now"));
            }
            if (!merged.unusedShards().contains(shard)) {
                cursors.compute(shard, (same, old) -> page.path("next").textValue());
                page.path("damaged")
                        .forEach(record -> json.withArrayProperty("damaged").add(record));
            }
        });
        json.putArray("records").addAll(merged.records());
        return json.put("next", ShardCursors.format(cursors));
    }
}
