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

    /** The names of the resources of this kind, for listing. */
    List<String> names();

    /**
     * Every setting of a resource.
     *
     * @throws ApiException if the name is illegal or unknown
     */
    List<Setting> describe(String name);

    /** The names, types and validators of the settings that can be changed. */
    ConfigDef definition();

    /**
     * Replaces the settings that are set on the resource itself, and completes once the change is on disk.
     *
     * @param change maps the current settings to the new ones. It runs on the writer thread, so that concurrent changes
     *     cannot overwrite each other, and may throw an {@link ApiException}.
     */
    CompletableFuture<?> alter(String name, UnaryOperator<Map<String, String>> change, boolean validateOnly);
}
