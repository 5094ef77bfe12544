package io.tarry.broker.config;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ApiException;

/** One kind of resource whose settings an administrator can read and change. Thread-safe. */
public interface ConfigurableResources {
    ConfigResource.Type type();

    /** The resources of this kind that a listing shows. */
    List<String> names();

    /**
     * Every setting of a resource.
     *
     * @throws ApiException if the name is illegal or unknown
     */
    List<Setting> describe(String name);

    /** The names, types and checks of the settings that can be changed. */
    ConfigDef definition();

    /**
     * Replaces the settings that a resource has of its own, and completes once that is on disk.
     *
     * @param change maps the present settings to the new ones. It runs on the writer thread, so that two changes cannot
     *     undo each other, and may throw an {@link ApiException}.
     */
    CompletableFuture<?> alter(String name, UnaryOperator<Map<String, String>> change, boolean validateOnly);
}
