import pytest

from tests.samples import encoded

SAMPLES = {
    "हिन्दी भाषा बोलते हैं।": ["हिन्दी", "भाषा", "बोलते", "हैं"],
    "ฉันชอบกินข้าวที่บ้าน": ["ฉัน", "ชอบ", "กิน", "ข้าว", "ที่", "บ้าน"],
    "我们今天学习自然语言，他们明天学习历史": ["我们", "今天", "学习", "自然", "语言", "他们", "明天", "学习", "历史"],
    "İstanbul'da ılık günler": ["istanbul", "da", "ılık", "günler"],
    "Die Donaudampfschifffahrt, Grö\xadße 42": ["die", "donaudampfschifffahrt", "größe"],
    "می\u200cخواهم بروم": ["می\u200cخواهم", "بروم"],
}


@pytest.mark.parametrize("line", SAMPLES)
def test_unicode_keeps_the_words(line):
    lines = encoded([line], "unicode")
    assert list(lines) == [SAMPLES[line]]
    assert lines.read_stats.warnings("corpus") == []


@pytest.mark.parametrize("line", [*list(SAMPLES)[:2], "我们今天学习自然语言他们明天学习历史", list(SAMPLES)[4]])
def test_the_papers_tokeniser_says_when_it_loses_much(line):
    assert "Use `tokenizer='prose'`" in encoded([line]).read_stats.warnings("corpus")[0]
