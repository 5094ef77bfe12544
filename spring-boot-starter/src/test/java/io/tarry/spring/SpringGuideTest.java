package io.tarry.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SpringGuideTest {
    @Test
    void pageShowsTheVeryCodeOfTheExampleProject() throws IOException {
        var project = new StringBuilder();
        try (Stream<Path> files = Files.walk(Path.of("../examples/spring-shop/src"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                project.append(Files.readString(file));
            }
        }

        assertThat(Pattern.compile("(?s)```(?:java|properties)\n(.*?)```")
                        .matcher(Files.readString(Path.of("../docs/spring.md")))
                        .results())
                .isNotEmpty()
                .allSatisfy(block -> assertThat(project.indexOf(block.group(1)))
                        .as(block.group(1))
                        .isNotNegative());
    }
}
