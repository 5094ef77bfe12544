package io.tarry.it.deploy;

import static io.tarry.it.harness.TestTimeout.await;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The product's archive, unpacked outside the checkout, by default at a path with a space. It has a cache folder of its own. */
final class UnpackedArchive implements AutoCloseable {
    final Path home;
    final Path cache = Build.newFolder("cache");

    UnpackedArchive() {
        this("with space");
    }

    UnpackedArchive(String folderName) {
        home = Build.newFolder(folderName);
        Path archive = Build.LAUNCHER.resolveSibling("server/target/tarry-" + Build.VERSION + ".tar.gz");
        ChildProcess.start(List.of("tar", "-xzf", archive.toString(), "-C", home.toString(), "--strip-components=1"))
                .awaitSuccess();
    }

    ChildProcess run(Map<String, String> environment, String... arguments) {
        var all = new HashMap<>(environment);
        all.put("XDG_CACHE_HOME", cache.toString());
        return ChildProcess.start(
                Stream.concat(Stream.of(home.resolve("bin/tarry").toString()), Stream.of(arguments))
                        .toList(),
                all);
    }

    ChildProcess serve(Map<String, String> environment) {
        ChildProcess tarry = run(environment, "serve");
        await("the ready line").until(() -> !tarry.isAlive() || !tarry.stdout().isEmpty());
        return tarry;
    }

    @Override
    public void close() {
        Build.delete(home);
        Build.delete(cache);
    }
}
