package io.tarry.broker.find;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some of what a search finds. A page can be short, or even empty, and still not be the last.
 *
 * @param next where to go on, or null if there is no more
 */
public record KeyPage(List<FoundRecord> records, KeyQuery.@Nullable Cursor next) {}
