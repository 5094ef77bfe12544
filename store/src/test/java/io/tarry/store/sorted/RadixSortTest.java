package io.tarry.store.sorted;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Comparator;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RadixSortTest {
    @Test
    void ordersKeysOfAnyRangeAsAStableSortDoes() {
        var random = new Random(1);
        for (int count : new int[] {0, 1, 2, 3, 100, 10_000}) {
            for (int unusedBits : new int[] {0, 1, 16, 37, 60, 63}) {
                long[] keys = random.longs(count).map(key -> key >> unusedBits).toArray();

                int[] expected = IntStream.range(0, count)
                        .boxed()
                        .sorted(Comparator.comparingLong(index -> keys[index]))
                        .mapToInt(index -> index)
                        .toArray();
                assertThat(RadixSort.orderOf(keys))
                        .as("%d keys, shifted by %d", count, unusedBits)
                        .isEqualTo(expected);
            }
        }
    }
}
